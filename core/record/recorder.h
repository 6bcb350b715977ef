#pragma once

#include "core/base/result.h"
#include "core/events/run_events.h"
#include "core/record/source_folder.h"

#include <stop_token>

namespace loaderscope {

class TraceWriter;

struct RecordedProgram {
    std::vector<std::string> command;
    std::vector<std::string> environment;  ///< NAME=VALUE entries to add to ours.
    SourceFolder sources;
    std::string mainSource;  ///< If set, this file of `sources` is kept even if no frame names it.
    /// What the trace says it is. The evidence is filled in from what the program turns out to annotate.
    event::SourceDeclared source;
};

/// Runs a program that uses core/capture/annotate.h, appends its events to the trace as they come, and finishes the
/// trace. Returns how the program ended: its crash is a result, not a failure. A stop request kills it.
Result<event::ProcessEnded> recordAnnotatedProgram(const RecordedProgram& program, TraceWriter& trace,
                                                   const std::stop_token& stop = {});

}  // namespace loaderscope
