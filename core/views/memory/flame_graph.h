#pragma once

#include "core/base/ids.h"

#include <cstdint>
#include <string>
#include <vector>

namespace loaderscope::inline views {

class RunIndex;

/// One call, with all the live memory that was allocated under it.
struct FlameBox {
    int depth = 0;
    std::uint64_t offsetBytes = 0;
    std::uint64_t bytes = 0;
    std::uint64_t blocks = 0;
    std::string function;
    std::string place;  ///< "train.py:14"
    bool isUser = false;
    bool highlighted = false;  ///< The selected block is under it.
    NodeId largestBlock{};
    std::uint32_t site = 0;  ///< Of that block.
    bool isSite = false;     ///< All of its blocks have that site.
};

/// The space's live blocks at the cursor by call stack: the space at depth 0, then the outermost calls. Of a stack with
/// the user's frames it keeps those and the innermost one. Boxes under two pixels wide are left out.
std::vector<FlameBox> queryFlameGraph(const RunIndex& run, SpaceId space, int widthPixels, NodeId selected);

}  // namespace loaderscope::inline views
