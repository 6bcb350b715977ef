#pragma once

#include "core/sources/snapshot/snapshot.h"
#include "core/trace/file/trace_reader.h"

#include <filesystem>

namespace loaderscope::inline sources {

/// Whether the path is a pickle with a snapshot's keys near its start, or is named like one.
bool looksLikeSnapshot(const std::filesystem::path& path);

/// Opens a trace, or turns a snapshot into a nameless one.
Result<TraceReader> openTraceOrSnapshot(const std::filesystem::path& path, const ImportProgress& progress = {});

}  // namespace loaderscope::inline sources
