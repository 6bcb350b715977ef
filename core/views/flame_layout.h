#pragma once

#include "core/trace/state/catalog.h"

#include <span>

namespace loaderscope::inline views {

/// A stack, with the bytes or the time that it stands for.
struct FlamePath {
    std::vector<const StackFrame*> frames;  ///< Outermost first.
    std::uint64_t weight = 0;
};

/// One box of a flame graph.
struct FlameCall {
    int depth = 0;
    std::uint64_t offset = 0;
    const StackFrame* frame = nullptr;  ///< Null for the root.
    std::vector<std::size_t> paths;     ///< Those that go through it.
};

/// The root, and then each call before those that it makes. Boxes under two pixels wide are left out.
std::vector<FlameCall> layOutFlames(std::span<const FlamePath> paths, int widthPixels);

}  // namespace loaderscope::inline views
