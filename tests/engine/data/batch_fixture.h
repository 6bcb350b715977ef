#pragma once

#include "core/engine/data/batch.h"
#include "tests/engine/memory/recorded_memory.h"

namespace loaderscope::test {

using Values = std::vector<std::int32_t>;
using Shapes = std::vector<Shape>;

/// Makes and reads int32 data on the device under test, by copies alone.
class WithBatches : public WithRecordedMemory {
protected:
    /// `count` values from `first` up.
    static Values counting(std::int32_t first, std::uint64_t count);
    Tensor tensorOf(const Shape& shape, std::int32_t first, const Residence& residence, std::string layout = {}) const;
    /// Its elements count up from `first`, through all the samples.
    Batch batchOf(const Shapes& shapes, Contiguity state = Contiguity::Contiguous, std::int32_t first = 0) const;
    Batch batchOf(const Shapes& shapes, Contiguity state, std::int32_t first, const Residence& residence) const;

    Values valuesOf(const Tensor& tensor) const;
    Values valuesOf(const Batch& batch) const;
    Values valuesOf(const Batch& batch, std::size_t index) const;

    static const std::byte* addressOf(const Batch& batch, std::size_t index);
    static Relation relationOf(const Batch& batch, std::size_t index);
    /// All that can be asked of a batch, short of its values.
    static std::string describe(const Batch& batch);

    /// Counts the blocks that `action` allocates.
    template <class Action> std::uint64_t allocationsBy(Action action) const {
        const std::uint64_t before = tally().allocations;
        valueOf(action());
        return tally().allocations - before;
    }
    bool isLive(NodeId block) const { return tally().liveBlocks.contains(block); }
};

}  // namespace loaderscope::test

/// The call must fail with `part` in its error, and leave the batch as it was.
#define VERIFY_REFUSED(batch, call, part)                                                                              \
    do {                                                                                                               \
        const std::string before = describe(batch);                                                                    \
        VERIFY_FAILS((batch).call, part);                                                                              \
        QCOMPARE(describe(batch), before);                                                                             \
    } while (false)
