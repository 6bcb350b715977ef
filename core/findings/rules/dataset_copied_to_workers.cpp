#include "core/findings/sighting_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// Each spawned worker receives a large pickled dataset.
std::optional<Finding> describePickling(const event::DatasetPickled& pickled, const RunSoFar& run) {
    constexpr std::uint64_t minPickledBytes = 64U << 20;
    if (pickled.bytes < minPickledBytes) return std::nullopt;
    const event::LoaderCreated& declared = run.loaders[pickled.loader].declared;
    const bool isMapped = pickled.type == "memmap";
    Finding finding{
        .title = fmt::format("Each worker gets its own {} of the dataset", formatBytes(pickled.bytes)),
        .message = fmt::format("The workers are started by {}, so the dataset is pickled for each: {} for {}.",
                               declared.startMethod, formatBytes(pickled.bytes * declared.workers),
                               formatCount(declared.workers, "worker")),
        .fix = isMapped ? "keep only the path, and map the file in each worker on its first read"
                        : "keep the data in tensors, which workers share, or in a file that each worker maps",
        .figures = {{"For each worker", withThreshold(formatBytes(pickled.bytes), formatBytes(minPickledBytes))}},
        .at = run.state.now};
    if (!pickled.path.empty()) {
        finding.message += fmt::format(" Its largest part is {}, of type {}{}.", pickled.path, pickled.type,
                                       isMapped ? ", which is pickled with all of its values" : "");
    }
    return finding;
}

}  // namespace

extern const FindingKind datasetCopiedToWorkersKind{.name = "dataset-copied-to-workers",
                                                    .makeRule =
                                                        makeRule<SightingRule<event::DatasetPickled, describePickling>>,
                                                    .needs = Evidence::DatasetState};

}  // namespace loaderscope::inline findings
