#pragma once

#include "core/engine/memory/memory_system.h"
#include "tests/engine/device/each_device.h"

#include <map>

namespace loaderscope::test {

/// Follows memory events as a reader of the trace would, and notes any that contradicts the ones before it.
struct MemoryTally {
    void follow(const Event& event);

    std::vector<event::SpaceDeclared> spaces;
    std::map<SegmentId, event::SegmentMapped> liveSegments;
    std::map<NodeId, event::Allocated> liveBlocks;
    std::uint64_t allocations = 0;
    StackId lastAllocationStack{};
    std::vector<event::Copied> copies;
    std::vector<event::OutOfMemory> outOfMemory;
    std::vector<std::string> contradictions;
};

/// Gives each test a memory system, and checks afterwards that its events add up and that it has freed everything.
class WithRecordedMemory : public OnEachDevice {
protected:
    const std::shared_ptr<MemorySystem>& memory() const { return memory_; }
    const MemoryTally& tally() const { return tally_; }

    Residence onHost() const { return {memory_}; }
    Residence pinned() const { return {.memory = memory_, .pinned = true}; }
    /// In the memory of the device under test, which may be the host's.
    Residence onDevice(std::shared_ptr<Stream> order = {}) const;

    void setUp() override;
    void tearDown() override;

private:
    MemoryTally tally_;
    std::shared_ptr<MemorySystem> memory_;
};

}  // namespace loaderscope::test
