#pragma once

namespace loaderscope::cli {

/// From here on, the first SIGINT or SIGTERM only asks the command to stop in good order. A second one kills it.
void catchStopSignals();
/// 0 until one has come.
int stopSignal();

}  // namespace loaderscope::cli
