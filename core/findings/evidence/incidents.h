#pragma once

#include "core/findings/rule.h"

#include <functional>

namespace loaderscope::inline findings {

/// Misuses of memory, by the line that commits them. Those of one line make one finding, which shows the first.
class Incidents {
public:
    /// One at the newest event.
    void note(const RunSoFar& run, const std::function<Finding()>& describe);
    void forget(NodeId block);
    /// `label` is that of the figure which counts them.
    Judgement judge(const std::string& label) const;

private:
    struct Line {
        Finding first;
        std::uint64_t count = 1;
    };

    std::map<std::string, Line> lines_;
    bool hasDropped_ = false;
};

}  // namespace loaderscope::inline findings
