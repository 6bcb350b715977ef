#pragma once

#include <cstdint>

namespace loaderscope::inline base {

// An id is never reused within a trace, unlike an address. Zero means none.

/// A block of memory or an object: both are nodes of the ownership graph, and share one numbering.
enum class NodeId : std::uint64_t { None };
enum class SegmentId : std::uint64_t { None };
enum class BatchId : std::uint64_t { None };
enum class LoaderId : std::uint64_t { None };
/// One kind of memory on one device: host, pinned, or a GPU's.
enum class SpaceId : std::uint64_t { None };
enum class StackId : std::uint32_t { None };

/// An event's position in its trace, counted from 0.
using Sequence = std::uint64_t;

}  // namespace loaderscope::inline base
