#include "core/findings/sighting_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// A container of the dataset fills in workers that end with each epoch.
std::optional<Finding> describeLostCache(const event::CacheFilled& filled, const RunSoFar& run) {
    // Nothing is lost until it is filled again.
    if (filled.epoch == 0) return std::nullopt;
    return Finding{
        .title = "A cache is thrown away with the workers",
        .message = fmt::format("In epoch {}, a worker again adds {} to {} in {}. Each worker fills a copy of its own, "
                               "which ends with the epoch.",
                               filled.epoch, formatCount(filled.items, "item"), filled.path,
                               formatCount(filled.samples, "sample")),
        .fix = "fill the cache before the workers start, or keep it in shared memory or on disk; with "
               "persistent_workers=True each worker keeps its own",
        .sites = {{"Stored", run.state.now}},
        .at = run.state.now};
}

}  // namespace

extern const FindingKind lostWorkerCacheKind{.name = "lost-worker-cache",
                                             .makeRule = makeRule<SightingRule<event::CacheFilled, describeLostCache>>,
                                             .needs = Evidence::DatasetState};

}  // namespace loaderscope::inline findings
