#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace loaderscope::inline workbench {

/// As much of a source file as can be shown.
struct SourceListing {
    struct Line {
        std::uint32_t number = 0;
        std::string text;
    };

    std::vector<Line> lines;      ///< In order.
    std::string whyIncomplete;    ///< Whole sentences, with what to do. Empty if it has every line.
    bool mayHaveChanged = false;  ///< It was read from disk, and the trace cannot tell whether it is the run's.
};

}  // namespace loaderscope::inline workbench
