#include "core/findings/evidence/swallowed_reads.h"

#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <system_error>
#include <unordered_map>
#include <unordered_set>

namespace loaderscope::inline findings {

void SwallowedReads::observe(const Event& event, const RunSoFar& run) {
    constexpr std::size_t maxMissedSamples = 1U << 14;
    if (const auto* missed = event.as<event::SampleFileMissed>(); missed && run.state.batch(missed->batch)) {
        Loader& loader = loaders_[run.state.batch(missed->batch)->start.loader];
        if (loader.missed.size() < maxMissedSamples) loader.missed.try_emplace(missed->sample, *missed, run.state.now);
    }
    for (const LedgerEpoch* epoch : run.ledger.dueForReview()) {
        for (const auto& [id, pass] : epoch->passes) {
            if (loaders_.contains(id)) review(pass, loaders_[id]);
        }
    }
}

void SwallowedReads::review(const LedgerPass& pass, Loader& loader) {
    std::unordered_set<std::uint32_t> soundFiles;
    std::unordered_map<std::uint32_t, std::uint64_t> firstWithValues;
    std::unordered_set<std::uint32_t> repeatedValues;
    for (const LedgerEntry& entry : pass.entries) {
        if (entry.fileHash != 0 && !loader.missed.contains(entry.sample)) soundFiles.insert(entry.fileHash);
        if (entry.valuesHash != 0 &&
            firstWithValues.emplace(entry.valuesHash, entry.sample).first->second != entry.sample)
            repeatedValues.insert(entry.valuesHash);
    }
    for (const LedgerEntry& entry : pass.entries) {
        const auto missed = loader.missed.find(entry.sample);
        if (missed == loader.missed.end()) continue;
        const bool hasOthersFile = missed->second.first.error != 0 && soundFiles.contains(entry.fileHash);
        if (hasOthersFile || repeatedValues.contains(entry.valuesHash)) loader.replaced.insert(entry.sample);
    }
}

void SwallowedReads::report(const RunSoFar& run, std::vector<Finding>& findings) const {
    for (const auto& [id, loader] : loaders_) {
        if (2 * loader.replaced.size() < loader.missed.size()) continue;
        const auto& [first, at] = loader.missed.at(*loader.replaced.begin());
        Finding finding{
            .subject = "swallowed ",
            .title = fmt::format("The dataset hides {}", formatCount(loader.missed.size(), "failed read")),
            .message =
                fmt::format("The file of sample {} cannot be opened: {}: {}. The dataset raises no error, and "
                            "gives another sample or a stand-in instead.",
                            first.sample, first.file, std::generic_category().message(static_cast<int>(first.error))),
            .fix = "restore those files, or leave their samples out of the dataset; log what the except clause catches",
            .figures = {{"Files not opened", formatCount(loader.missed.size())},
                        {"Seen to be replaced", formatCount(loader.replaced.size())}},
            .sites = {{"Failed", at}},
            .file = first.file,
            .at = at};
        if (first.error == 0) {
            finding.severity = Severity::Note;
            finding.title = fmt::format("The dataset replaces {}", formatCount(loader.missed.size(), "sample"));
            finding.message =
                fmt::format("For sample {} it opens {}, but then gives another sample instead. That file may "
                            "be damaged, unless it is passed over on purpose.",
                            first.sample, first.file);
            finding.figures.erase(finding.figures.begin());
        }
        for (const auto& [sample, missed] : loader.missed) {
            if (finding.samples.size() < Rule::maxListedSamples) finding.samples.push_back(sample);
        }
        run.loaders.report(id, std::move(finding), findings);
    }
}

}  // namespace loaderscope::inline findings
