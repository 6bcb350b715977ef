#pragma once

#include "core/trace/events/run_events.h"

/// A command line may hold tokens and passwords, so a trace gets only what these functions make of it.
namespace loaderscope::inline sources {

/// The names of the program and of its script or Python module, without folders.
std::vector<std::string> namesInCommand(const std::vector<std::string>& command);

/// "python train.py"
std::string titleOfCommand(const std::vector<std::string>& command);

/// Present if the command starts Python in a way that skips the hook.
std::optional<event::EvidenceMissed> whyHookIsSkipped(const std::vector<std::string>& command);

}  // namespace loaderscope::inline sources
