#include "core/findings/evidence/incidents.h"

#include "core/findings/wording.h"

namespace loaderscope::inline findings {

void Incidents::note(const RunSoFar& run, const std::function<Finding()>& describe) {
    const std::string line = lineOf(run.catalog, run.state.now.stack);
    if (const auto known = lines_.find(line); known != lines_.end())
        ++known->second.count;
    else if (lines_.size() < Rule::maxFindings)
        lines_.emplace(line, Line{describe()});
    else
        hasDropped_ = true;
}

void Incidents::forget(NodeId block) {
    std::erase_if(lines_, [&](const auto& entry) { return entry.second.first.node == block; });
}

Judgement Incidents::judge(const std::string& label) const {
    Judgement judgement;
    for (const auto& [name, line] : lines_) {
        Finding& finding = judgement.findings.emplace_back(line.first);
        finding.subject = name;
        finding.figures.push_back({label, withThreshold(formatCount(line.count), "1")});
    }
    if (hasDropped_ && lines_.size() < Rule::maxFindings)
        judgement.whyUndecided = "there were too many misuses of memory to follow; fix those shown and run it again";
    return judgement;
}

}  // namespace loaderscope::inline findings
