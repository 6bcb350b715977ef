#pragma once

#include "core/base/ids.h"
#include "core/base/result.h"

namespace loaderscope::inline trace {

class TraceReader;
class TraceWriter;

struct Thinning {
    Sequence headEnd = 0;
    Sequence tailStart = 0;
    std::uint64_t maxKeptNodes = 0;  ///< Of those made in the middle. Blocks of a mebibyte and more are always kept.
    /// The middle's batches are kept until the copy has the second size, and their samples' indices until the first.
    std::uint64_t samplesUpToBytes = 0;
    std::uint64_t batchesUpToBytes = 0;
};

/// Copies the head and the tail whole. Of the middle it keeps what the run declares, what begins there and lasts into
/// the tail, what ends there having begun in the head, the batches that there is room for, and the totals of up to 200
/// equal spans.
Result<void> copyThinned(TraceReader& from, const Thinning& thinning, TraceWriter& to);

}  // namespace loaderscope::inline trace
