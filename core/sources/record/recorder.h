#pragma once

#include "core/sources/record/launch/launch.h"
#include "core/trace/file/trace_writer.h"

#include <stop_token>

namespace loaderscope::inline sources {

/// Runs a program, appends its events to the trace as they come, and finishes the trace. Returns how the program ended:
/// its crash is a result, not a failure. A stop request kills it.
Result<event::ProcessEnded> recordProgram(const RecordedProgram& program, TraceWriter& trace,
                                          const std::stop_token& stop = {});

}  // namespace loaderscope::inline sources
