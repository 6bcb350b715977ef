#pragma once

#include <filesystem>
#include <map>
#include <vector>

namespace loaderscope::inline sources {

struct NotebookCell {
    std::string name;  ///< "Cell In[3]"
    std::string text;
};

/// Where a program's sources are now. Frames in them get paths relative to the folder.
struct SourceFolder {
    std::filesystem::path path;
    /// The folder as it was named when the program was compiled: whole, or its last parts ("app/examples").
    std::filesystem::path compiledAs;
    /// A folder inside it whose code is not the user's, so that findings blame its callers.
    std::filesystem::path library;
    /// Where the programs built from it are. They are the user's even if installed, as under site-packages.
    std::filesystem::path programs;
    /// Python packages that are the user's although they are installed.
    std::vector<std::string> ownPackages;
    /// By the name of the file that each is compiled as.
    std::map<std::string, NotebookCell> cells;
};

}  // namespace loaderscope::inline sources
