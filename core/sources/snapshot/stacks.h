#pragma once

#include "core/sources/snapshot/snapshot.h"

#include <cstdint>
#include <vector>

namespace loaderscope::inline sources {

/// The frames that say why memory was allocated, with the user's own marked. These are the Python frames. A stack with
/// none, as on the thread of the backward pass, keeps its autograd nodes, or else its frames above the allocator.
std::vector<StackFrame> tellingFrames(const Snapshot& snapshot, std::uint32_t stack);

}  // namespace loaderscope::inline sources
