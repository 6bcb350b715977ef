#pragma once

#include "app/options/invocation.h"
#include "app/options/option_types.h"

/// How a dataset is opened, and how the built-in loader reads it.
namespace loaderscope::options {

void addOpenOptions(CLI::App& app, OpenOptions& open);
void addLoaderOptions(CLI::App& app, LoaderSettings& loader);
/// A command that reads a dataset takes either a path or --dataset. With the second, its next word is no path.
void settleDataset(const CLI::App& command, Invocation& call);

}  // namespace loaderscope::options
