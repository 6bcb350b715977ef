#include "core/sources/record/logs/backlog_watch.h"

#include "core/base/locations.h"
#include "core/base/units.h"

#include <atomic>
#include <fmt/format.h>

namespace loaderscope::inline sources {
namespace {

/// The last limit is far off because a GPU's events cannot be given up, and go on while a large trace is thinned.
void fitLimits(ls_log_backlog& backlog, const std::filesystem::path& folder) {
    const std::uint64_t removedBytes = std::atomic_ref(backlog.removed_bytes);
    const std::uint64_t heldBytes =
        std::max<std::uint64_t>(std::atomic_ref(backlog.filled_bytes), removedBytes) - removedBytes;
    std::error_code unknown;
    const std::uint64_t freeBytes = std::filesystem::space(folder, unknown).available;
    const std::uint64_t fullBytes = std::clamp(freeBytes / 4 + heldBytes / 4, 2 * MiB, GiB);
    std::atomic_ref(backlog.terse_bytes) = std::min(16 * MiB, fullBytes / 4);
    std::atomic_ref(backlog.crowded_bytes) = std::min(28 * MiB, fullBytes / 2);
    std::atomic_ref(backlog.full_bytes) = fullBytes;
}

}  // namespace

ls_log_backlog BacklogWatch::initialBacklog(bool isAwaited) {
    ls_log_backlog backlog{.is_awaited = isAwaited};
    fitLimits(backlog, scratchFolder());
    return backlog;
}

void BacklogWatch::observe(const Event& event) {
    if (event.as<event::BatchBegan>()) ++batches_.recorded;
    if (const auto* block = event.as<event::Allocated>(); block && block->space == SpaceId{LS_LOG_HOST_SPACE})
        ++blocks_.recorded;
}

void BacklogWatch::look(const LogFolder& logs, RecordingContext& context) {
    fitLimits(logs.control()->backlog, logs.path());
    tell(logs, context, false);
}

void BacklogWatch::finish(const LogFolder& logs, RecordingContext& context) {
    tell(logs, context, true);
}

void BacklogWatch::tell(const LogFolder& logs, RecordingContext& context, bool isFinal) {
    const auto tellOf = [&](Tally& tally, std::uint64_t missed, std::uint64_t seen, Evidence evidence,
                            std::string_view loss) {
        if (missed == 0 || (!isFinal && tally.wasTold)) return;
        context.emit({},
                     event::EvidenceMissed{
                         .why = fmt::format("events came faster than they could be recorded, so {}; a free core for "
                                            "the recorder helps it keep up",
                                            loss),
                         .evidence = evidence,
                         .seen = isFinal ? seen : 0,
                         .missed = isFinal ? missed : 0});
        tally.wasTold = true;
    };
    ls_log_backlog& backlog = logs.control()->backlog;
    const std::uint64_t terse = std::atomic_ref(backlog.terse_batches);
    tellOf(batches_, terse, batches_.recorded - std::min(terse, batches_.recorded), Evidence::Timing,
           "the samples of some batches were not timed");
    tellOf(blocks_, std::atomic_ref(backlog.skipped_blocks), blocks_.recorded,
           Evidence::Allocations | Evidence::Aliases, "some heap blocks were left out");
}

std::optional<Error> whyLogsOverflowed(const LogFolder& logs) {
    if (std::atomic_ref(logs.control()->stopped) != LS_LOG_BACKLOG_FULL) return std::nullopt;
    return Error{.cause = "the recorder fell so far behind that the program's logs would have filled the disk",
                 .fix = "leave the recorder a free core, or set TMPDIR to a folder with more room",
                 .file = logs.path().parent_path()};
}

}  // namespace loaderscope::inline sources
