#pragma once

#include "app/cli/terminal.h"
#include "core/snapshot/snapshot.h"
#include "core/trace/trace_reader.h"

#include <filesystem>

namespace loaderscope::cli {

/// Moves the bar from one fraction to another.
ImportProgress drawnOn(ProgressBar& bar, double from, double to);

/// A trace, or a snapshot as one.
Result<TraceReader> openRun(const std::filesystem::path& path);

}  // namespace loaderscope::cli
