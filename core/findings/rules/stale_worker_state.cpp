#include "core/findings/sighting_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// The program changes its dataset while persistent workers keep their own copies of it.
std::optional<Finding> describeStaleState(const event::DatasetChanged& changed, const RunSoFar& run) {
    return Finding{
        .title = "Workers never see a change to the dataset",
        .message = fmt::format("By epoch {}, the program has changed {}, which loading reads. The persistent workers "
                               "keep the copy that they started with.",
                               changed.epoch, changed.path),
        .fix = "set persistent_workers=False, make a new DataLoader after the change, or keep the value in shared "
               "memory, such as a multiprocessing.Value",
        .sites = {{"Epoch begun", run.state.now}},
        .at = run.state.now};
}

}  // namespace

extern const FindingKind staleWorkerStateKind{.name = "stale-worker-state",
                                              .makeRule =
                                                  makeRule<SightingRule<event::DatasetChanged, describeStaleState>>,
                                              .needs = Evidence::DatasetState};

}  // namespace loaderscope::inline findings
