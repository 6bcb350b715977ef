#pragma once

#include "core/workbench/builders/open_run.h"

/// Each builds one part of a frame, and changes nothing that the user or the run could notice.
namespace loaderscope::inline workbench {

struct BuilderInputs {
    const OpenRun& run;
    const Viewport& viewport;
    const Dataset* dataset = nullptr;
    bool isOpening = false;  ///< The trace is still being read, so what costs in proportion to it is left out.
    bool isJudging = false;  ///< The rules have yet to see every event.
};

TransportView buildTransport(const OpenRun& run, bool moreMayCome);
Inspection buildInspection(const BuilderInputs& inputs);
/// Also puts source beside the inspection's stacks. `trace` is the path that was opened. A `timedPlace` is shown before
/// any other.
ProgramView buildProgramView(const BuilderInputs& inputs, const std::filesystem::path& trace,
                             const std::optional<SourcePlace>& timedPlace, Inspection& inspection);

BatchesView buildBatchesView(const BuilderInputs& inputs);
MemoryView buildMemoryView(const BuilderInputs& inputs);
OwnershipView buildOwnershipView(const OpenRun& run, const std::set<std::string>& openedFolds);

}  // namespace loaderscope::inline workbench
