#pragma once

#include "core/engine/memory/buffer.h"

namespace loaderscope::inline engine {

struct CopyRun {
    BufferSlice to;
    BufferSlice from;
    std::uint64_t bytes = 0;
};

/// Copies between any two spaces, after the work already on both orders (null is the host's), and records Copied.
/// Runs that continue one another become one copy.
///
/// Later work on either stream comes after the copy, and the buffers may be dropped at once. The call returns early
/// only if `toOrder` is a stream and the bytes move within a GPU, or between it and its pinned memory; the host must
/// then leave that pinned memory alone until it has synchronised with `toOrder`.
Result<void> copyBytes(std::span<const CopyRun> runs, Stream* toOrder, Stream* fromOrder);

}  // namespace loaderscope::inline engine
