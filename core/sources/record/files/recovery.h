#pragma once

#include <filesystem>

/// What becomes of the logs of a recorder that was killed, as a scheduler kills a whole job.
namespace loaderscope::inline sources {

/// Lets sweepOrphanedLogs() find the trace that these logs belong to.
void linkLogsToTrace(const std::filesystem::path& logFolder, const std::filesystem::path& trace);

/// If the trace's recorder is gone and its logs are on this machine, appends what they hold of loaders and processes,
/// and removes them. Otherwise, and if the trace cannot be written, it changes nothing.
void recoverEndOfTrace(const std::filesystem::path& trace);

/// Does that for each of this user's orphaned folders of logs, and removes those whose trace is gone.
void sweepOrphanedLogs();

}  // namespace loaderscope::inline sources
