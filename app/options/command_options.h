#pragma once

#include "app/options/invocation.h"
#include "app/options/option_types.h"

namespace loaderscope::options {

/// Every command with its options, and those of the window, which opens when there is no command.
void describeCommandLine(CLI::App& app, Invocation& call);

}  // namespace loaderscope::options
