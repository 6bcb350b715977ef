#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace loaderscope {

/// A part that a build or a package may lack.
struct OptionalPart {
    std::string name;
    bool isPresent = false;
    std::string howToGet;
    std::filesystem::path reader;  ///< The program, if it is a reader's.
};

std::vector<OptionalPart> optionalParts();

inline constexpr const char* howToGetTheWindow =
    "install Loaderscope's wheel, or build it without -DLOADERSCOPE_GUI=OFF";

std::string_view versionNumber();
/// The version, and on a second line what is built in.
std::string versionText();

}  // namespace loaderscope
