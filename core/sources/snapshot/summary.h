#pragma once

#include "core/sources/snapshot/snapshot.h"

#include <cstdint>

namespace loaderscope::inline sources {

/// The figures of one device, or of several added up, as the file states them.
struct SnapshotFigures {
    std::uint64_t segments = 0;
    std::uint64_t reservedBytes = 0;
    std::uint64_t allocatedBytes = 0;  ///< Without pending frees.
    std::uint64_t requestedBytes = 0;  ///< With them.
    std::uint64_t peakRequestedBytes = 0;
    std::uint64_t events = 0;
    std::uint64_t allocations = 0;  ///< Among the events, like the failures.
    std::uint64_t failures = 0;
    std::uint64_t streams = 0;
    std::uint64_t privatePools = 0;

    void add(const SnapshotDevice& device);
};

}  // namespace loaderscope::inline sources
