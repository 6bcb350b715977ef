#pragma once

#include "core/trace/events/dataset_events.h"
#include "core/trace/state/state.h"

#include <set>

namespace loaderscope::inline findings {

struct LedgerPass;
struct RunSoFar;

/// Finds samples whose files cannot be opened, and for which the dataset quietly gives something else. A failed call
/// alone proves nothing, since a dataset may look for a cached copy first.
class SwallowedReads {
public:
    void observe(const Event& event, const RunSoFar& run);
    void report(const RunSoFar& run, std::vector<Finding>& findings) const;

private:
    struct Loader {
        std::map<std::uint64_t, std::pair<event::SampleFileMissed, Moment>> missed;  ///< By sample.
        std::set<std::uint64_t> replaced;
    };

    static void review(const LedgerPass& pass, Loader& loader);

    std::map<LoaderId, Loader> loaders_;
};

}  // namespace loaderscope::inline findings
