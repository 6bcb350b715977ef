#pragma once

#include "app/cli/terminal.h"
#include "app/options/invocation.h"
#include "core/sources/snapshot/snapshot.h"
#include "core/trace/file/trace_reader.h"

#include <filesystem>

namespace loaderscope::cli {

/// Moves the bar from one fraction to another.
ImportProgress drawnOn(ProgressBar& bar, double from, double to);

std::vector<std::filesystem::path> pathsIn(const Invocation& call);
/// A trace, a snapshot as one, or several traces merged.
Result<TraceReader> openRunWithProgress(const std::vector<std::filesystem::path>& paths);

}  // namespace loaderscope::cli
