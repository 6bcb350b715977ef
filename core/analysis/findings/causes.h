#pragma once

#include "core/analysis/findings/loader_groups.h"

namespace loaderscope {

/// Gives each finding its cause, puts it right after that, and leaves out those that matter only if unexplained.
std::vector<Finding> causesFirst(std::vector<Finding> findings, const LoaderGroups& loaders);

}  // namespace loaderscope
