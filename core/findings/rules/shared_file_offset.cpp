#include "core/findings/sighting_rule.h"
#include "core/findings/wording.h"

namespace loaderscope::inline findings {
namespace {

/// Forked workers seek and read through one descriptor, so each moves the others' place in the file.
std::optional<Finding> describeSharedOffset(const event::FileOffsetMoved& moved, const RunSoFar& run) {
    return Finding{
        .severity = moved.isSure ? Severity::Error : Severity::Note,
        .title = "Workers share one position in a file",
        .message = fmt::format("{} was opened before the {} were forked, so they all seek and read through one offset. "
                               "A worker can get another sample's bytes, with no error.{}",
                               moved.file, formatCount(run.loaders[moved.loader].declared.workers, "worker"),
                               moved.isSure ? "" : " If only another thread of their parent reads it, all is well."),
        .fix = "open the file in each worker, on its first read; or use os.pread or a memory map",
        .sites = {{"Opened", run.state.now}},
        .file = moved.file,
        .at = run.state.now};
}

}  // namespace

extern const FindingKind sharedFileOffsetKind{.name = "shared-file-offset",
                                              .makeRule =
                                                  makeRule<SightingRule<event::FileOffsetMoved, describeSharedOffset>>,
                                              .needs = Evidence::DatasetState};

}  // namespace loaderscope::inline findings
