#pragma once

#include "core/base/result.h"

#include <filesystem>
#include <vector>

namespace loaderscope::inline datasets {

bool hasWildcard(std::string_view pattern);

/// The files that match a shell's pattern, in no order. `**` stands for any depth of folders, and a last component that
/// matches a folder for the files in that. Hidden names match no wildcard.
Result<std::vector<std::filesystem::path>> expandGlob(const std::filesystem::path& pattern);

}  // namespace loaderscope::inline datasets
