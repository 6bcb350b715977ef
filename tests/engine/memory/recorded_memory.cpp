#include "tests/engine/memory/recorded_memory.h"

#include "core/trace/events/event.h"

namespace loaderscope::test {

void MemoryTally::follow(const Event& event) {
    const auto expect = [&](bool holds, const char* contradiction) {
        if (!holds) contradictions.emplace_back(contradiction);
    };
    if (const auto* space = event.as<event::SpaceDeclared>()) spaces.push_back(*space);
    if (const auto* failure = event.as<event::OutOfMemory>()) outOfMemory.push_back(*failure);
    if (const auto* segment = event.as<event::SegmentMapped>()) liveSegments.emplace(segment->segment, *segment);
    if (const auto* unmapped = event.as<event::SegmentUnmapped>()) {
        expect(liveSegments.erase(unmapped->segment) == 1, "an unknown segment is unmapped");
        for (const auto& [id, block] : liveBlocks)
            expect(block.segment != unmapped->segment, "a used segment is unmapped");
    }
    if (const auto* block = event.as<event::Allocated>()) {
        const std::uint64_t end = block->address + block->bytes;
        const event::SegmentMapped& segment = liveSegments.at(block->segment);
        expect(block->address >= segment.address && end <= segment.address + segment.bytes,
               "a block leaves its segment");
        for (const auto& [id, other] : liveBlocks) {
            expect(other.space != block->space || end <= other.address || other.address + other.bytes <= block->address,
                   "two live blocks overlap");
        }
        liveBlocks.emplace(block->block, *block);
        ++allocations;
        lastAllocationStack = event.stamp.stack;
    }
    if (const auto* freed = event.as<event::Freed>())
        expect(liveBlocks.erase(freed->block) == 1, "an unknown block is freed");
    if (const auto* copy = event.as<event::Copied>()) {
        expect(copy->to == NodeId::None || liveBlocks.contains(copy->to), "a copy goes to a dead block");
        copies.push_back(*copy);
    }
}

Residence WithRecordedMemory::onDevice(std::shared_ptr<Stream> order) const {
    return {
        .memory = memory_, .device = memory_->gpu() ? DeviceSide::Gpu : DeviceSide::Host, .order = std::move(order)};
}

void WithRecordedMemory::setUp() {
    tally_ = {};
    const auto sink = std::make_shared<EventSink>([this](const Event& event) { tally_.follow(event); });
    memory_ = std::make_shared<MemorySystem>(device(), sink);
}

void WithRecordedMemory::tearDown() {
    memory_.reset();
    QVERIFY2(tally_.contradictions.empty(), tally_.contradictions.empty() ? "" : tally_.contradictions[0].c_str());
    QCOMPARE(tally_.liveBlocks.size(), 0U);
    QCOMPARE(tally_.liveSegments.size(), 0U);
}

}  // namespace loaderscope::test
