#pragma once

#include <string>
#include <vector>

namespace loaderscope::inline sources {

/// The Python packages whose code is the user's even where they are installed: those in LS_OWN_PACKAGES_VARIABLE, or
/// else those that the command runs with -m or through their scripts, launchers aside.
std::vector<std::string> ownPackagesOf(const std::vector<std::string>& command);

}  // namespace loaderscope::inline sources
