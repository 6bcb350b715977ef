#pragma once

#include "core/datasets/open_options.h"

#include <filesystem>
#include <vector>

namespace loaderscope::inline datasets {

/// Something that opening has guessed, or has left out. It is no problem.
struct OpeningNote {
    enum class Kind { Guessed, LeftOut };
    /// Another way to read the same path.
    struct Alternative {
        std::string label;  ///< "Read the first row as a sample"
        OpenOptions options;
    };

    Kind kind = Kind::LeftOut;
    std::string message;  ///< Clauses like an Error's cause and fix.
    std::string fix;
    std::filesystem::path file;
    std::optional<Alternative> alternative;
};

/// "a, b and c", or for a long list its first few "and 12 more".
std::string someOf(const std::vector<std::string>& names);

}  // namespace loaderscope::inline datasets
