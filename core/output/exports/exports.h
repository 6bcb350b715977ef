#pragma once

#include "core/findings/report.h"
#include "core/views/index/run_index.h"

/// A run in forms that other tools read. docs/reference/sharing.md describes each. `path` is the trace's, for messages.
namespace loaderscope::inline output {

/// These two go through the events once, and write `output` atomically.
Result<Report> exportToPerfetto(const TraceReader& trace, const std::filesystem::path& path,
                                const std::filesystem::path& output);
Result<Report> exportToSqlite(const TraceReader& trace, const std::filesystem::path& path,
                              const std::filesystem::path& output);

/// The ownership graph as that batch is delivered. By default at the first finding about a node, or else at the last
/// batch, or else at the end.
Result<std::string> ownershipAsDot(RunIndex& run, std::optional<std::uint64_t> batch);

/// One page that needs no other file, and runs no script.
std::string reportAsHtml(const Report& report, RunIndex& run);

}  // namespace loaderscope::inline output
