#pragma once

#include "app/options/invocation.h"

/// One function per command. An error is printed by the caller, and makes the status CannotProceed.
namespace loaderscope::cli {

Result<ExitStatus> describeDataset(const Invocation& call);
Result<ExitStatus> describeTrace(const Invocation& call);
Result<ExitStatus> describeSnapshot(const Invocation& call);
Result<ExitStatus> checkSnapshot(const Invocation& call);
Result<ExitStatus> predictMemory(const Invocation& call);
Result<ExitStatus> predictPace(const Invocation& call);
Result<ExitStatus> sayWhere(const Invocation& call);
Result<ExitStatus> printSample(const Invocation& call);
Result<ExitStatus> checkDataset(const Invocation& call);
Result<ExitStatus> runLoader(const Invocation& call);
Result<ExitStatus> runExample(const Invocation& call);
/// The status is the recorded program's.
Result<ExitStatus> recordCommand(const Invocation& call);
Result<ExitStatus> recordBlock(const Invocation& call);
Result<ExitStatus> reportFindings(const Invocation& call);
Result<ExitStatus> showBatch(const Invocation& call);
Result<ExitStatus> compareTraces(const Invocation& call);
Result<ExitStatus> exportTrace(const Invocation& call);
Result<ExitStatus> diagnose(const Invocation& call);
bool hasDisplay();
/// What the user should type to see `path` in the window, here.
std::string windowCommandFor(std::string_view path);
/// "Open it with …, or read it with …."
std::string howToSee(std::string_view trace, std::string_view what = "it");
/// Replaces this process with loaderscope-gui, so it returns only on failure.
Result<ExitStatus> startWindow(const Invocation& call, char** argv);

}  // namespace loaderscope::cli
