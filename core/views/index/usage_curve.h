#pragma once

#include "core/trace/file/history_chunk.h"
#include "core/views/index/max_pyramid.h"

namespace loaderscope::inline views {

/// One space's bytes over time.
struct UsageCurve {
    struct Change {
        Sequence sequence;
        std::int64_t timeNs;
    };

    void add(const UsageMark& mark);
    /// Keeps only the peak and the last level among each HistoryChunk::eventsPerMark events.
    void addCoarsely(const UsageMark& mark);

    std::vector<Change> changes;
    MaxPyramid allocatedBytes;  ///< After each change, like reservedBytes.
    MaxPyramid reservedBytes;
};

/// Of the state's newest event.
UsageMark usageMarkOf(const State& state, SpaceId space);

}  // namespace loaderscope::inline views
