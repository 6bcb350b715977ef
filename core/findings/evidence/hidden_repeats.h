#pragma once

#include "core/findings/evidence/sample_ledger.h"

namespace loaderscope::inline findings {

struct RunSoFar;

/// Finds the repeats that no one epoch's indices show: those over several passes, and those of values alone.
class HiddenRepeats {
public:
    void observe(const Event& event, const RunSoFar& run);
    void report(const RunSoFar& run, std::vector<Finding>& findings) const;

private:
    /// Passes in a row that were each left after one and the same batch.
    struct Streak {
        std::vector<std::uint64_t> samples;
        std::uint64_t passes = 0;
    };

    void followStreak(const LedgerPass& pass, const RunSoFar& run);
    void keep(LoaderId loader, std::optional<Finding> finding);

    std::map<LoaderId, Streak> streaks_;
    std::map<LoaderId, Finding> found_;
};

}  // namespace loaderscope::inline findings
