#pragma once

#include "core/base/launcher.h"
#include "core/datasets/check/checker.h"

namespace loaderscope::inline datasets {

/// One check that a launcher's tasks share. They meet only in a folder, which holds a result for each shard.
struct SharedCheck {
    std::filesystem::path dataset;
    OpenOptions open;
    CheckOptions check;
    LauncherTask task;
    std::filesystem::path folder;
};

struct SharedCheckOutcome {
    DatasetInfo info;
    std::size_t shards = 0;
    std::size_t checkedHere = 0;
    std::size_t foundDone = 0;          ///< By the first task, as it started.
    std::optional<CheckReport> report;  ///< Only the first task has it.
};

/// Checks this task's shards, except those that have a result already. The first task then waits for the shards that
/// others are at, checks any that nobody is, and merges the results. So a task that dies only costs time.
Result<SharedCheckOutcome> runSharedCheck(const SharedCheck& check, const std::stop_token& stop = {});

}  // namespace loaderscope::inline datasets
