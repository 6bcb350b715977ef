#pragma once

#include "core/base/result.h"
#include "core/trace/events/profile_events.h"
#include "core/trace/events/run_events.h"

#include <filesystem>

/// Asks a running recorder where its program's threads stand. The answer is a file in its log folder.
namespace loaderscope::inline sources {

struct ThreadWhereabouts {
    std::uint32_t process = 0;
    std::uint32_t thread = 0;
    std::uint32_t rank = 0;
    std::optional<std::uint32_t> worker;
    std::optional<std::uint64_t> batch;  ///< The number of the one that it is loading, like `sample` and `stage`.
    std::optional<std::uint64_t> sample;
    std::string stage;
    ThreadActivity activity = ThreadActivity::Running;
    std::vector<StackFrame> frames;  ///< Innermost first.
    LOADERSCOPE_FIELDS(process, thread, rank, worker, batch, sample, stage, activity, frames)
};

/// For the recorder. `question` is the number in the control file that it answers.
Result<void> writeWhereabouts(const std::filesystem::path& logFolder, std::uint64_t question,
                              const std::vector<ThreadWhereabouts>& threads);
/// Fails unless the trace is being recorded on this machine.
Result<std::vector<ThreadWhereabouts>> askWhereabouts(const std::filesystem::path& trace);

}  // namespace loaderscope::inline sources
