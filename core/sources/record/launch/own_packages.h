#pragma once

#include <string>
#include <vector>

namespace loaderscope::inline sources {

/// Lists packages with commas between them. The user may set it, and the hook reads it.
inline constexpr const char* ownPackagesVariable = "LOADERSCOPE_OWN_PACKAGES";

/// The Python packages whose code is the user's even where they are installed: those in the variable, or else those
/// that the command runs with -m or through their scripts, launchers aside.
std::vector<std::string> ownPackagesOf(const std::vector<std::string>& command);

}  // namespace loaderscope::inline sources
