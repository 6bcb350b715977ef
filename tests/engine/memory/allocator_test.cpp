#include "core/base/units.h"
#include "core/engine/memory/copy.h"
#include "core/trace/events/activity.h"
#include "tests/engine/memory/recorded_memory.h"

#include <cstring>
#include <random>
#include <thread>

using namespace loaderscope;
using test::valueOf;

class AllocatorTest : public test::WithRecordedMemory {
    Q_OBJECT

    using BufferPointer = std::shared_ptr<Buffer>;

    Allocator& deviceSpace() const { return *valueOf(onDevice().allocator()); }

    static void copy(const BufferPointer& to, const BufferPointer& from, Stream* toOrder, Stream* fromOrder = nullptr) {
        const CopyRun run{{to}, {from}, from->sizeBytes()};
        valueOf(copyBytes({&run, 1}, toOrder, fromOrder));
    }

    BufferPointer pinnedWith(char value, std::uint64_t bytes = 100) const {
        auto buffer = valueOf(memory()->pinned().allocate(bytes));
        std::memset(buffer->data(), value, bytes);
        return buffer;
    }

    char firstByte(const BufferPointer& buffer, Stream* order) const {
        const auto onHost = valueOf(memory()->host().allocate(buffer->sizeBytes()));
        copy(onHost, buffer, nullptr, order);
        return static_cast<char>(*onHost->data());
    }

private Q_SLOTS:
    void spacesSayWhatIsSimulated() {
        const DeviceInfo& info = device()->info();
        const auto& spaces = tally().spaces;
        QCOMPARE(spaces.size(), info.isGpu() ? 3U : 2U);
        QVERIFY(spaces[0].kind == SpaceKind::Host && !spaces[0].simulated);
        QCOMPARE(spaces[1].kind, SpaceKind::Pinned);
        QCOMPARE(spaces[1].simulated, info.kind != DeviceKind::Cuda);
        if (!info.isGpu()) {
            VERIFY_FAILS(Residence({memory(), DeviceSide::Gpu}).allocate(1), "the device is the host");
            return;
        }
        QCOMPARE(spaces[2].simulated, info.kind == DeviceKind::SimulatedGpu);
        QCOMPARE(spaces[2].capacityBytes, info.capacityBytes);
        QCOMPARE(spaces[2].uuid, info.uuid);
    }

    void aBlockKnowsWhatItsThreadWasDoing() {
        const ScopedActivity activity({.batch = BatchId{7}, .sample = 3, .stack = StackId{9}});
        const auto buffer = valueOf(deviceSpace().allocate(1000));
        const event::Allocated& block = tally().liveBlocks.at(buffer->id());
        QVERIFY(block.batch == BatchId{7} && block.sample == 3U && tally().lastAllocationStack == StackId{9});
        QVERIFY(block.space == deviceSpace().space() && block.address == buffer->address());
        QVERIFY(block.requestedBytes == 1000 && block.bytes == 1024);
        QCOMPARE(tally().liveSegments.at(block.segment).pool, "small");
    }

    void anEmptyBufferCausesNoEvent() {
        QCOMPARE(valueOf(deviceSpace().allocate(0))->id(), NodeId::None);
        QVERIFY(tally().allocations == 0 && tally().liveSegments.empty());
    }

    void anAddressRecursButAnIdDoesNot() {
        auto buffer = valueOf(deviceSpace().allocate(MiB));
        const auto [id, address] = std::pair(buffer->id(), buffer->address());
        buffer.reset();
        buffer = valueOf(deviceSpace().allocate(MiB));
        QVERIFY(buffer->address() == address && buffer->id() != id);
    }

    void aBufferOutlivesItsMemorySystem() {
        const auto buffer =
            valueOf(Residence({std::make_shared<MemorySystem>(device()), onDevice().device}).allocate(100));
        copy(buffer, pinnedWith('a'), nullptr);
        QCOMPARE(firstByte(buffer, nullptr), 'a');
    }

    void outOfMemoryComesAfterTheCacheIsGivenBack() {
        const ScopedActivity activity({.batch = BatchId{4}});
        const auto kept = valueOf(deviceSpace().allocate(1));
        VERIFY_OK(deviceSpace().allocate(30 * MiB));
        const auto refused = deviceSpace().allocate(std::uint64_t{1} << 60);
        VERIFY_FAILS(refused, "on " + device()->info().name +
                                  " for a request of 1 EiB, with 512 B allocated and 2 MiB reserved");
        QCOMPARE(refused.error().kind, ErrorKind::OutOfMemory);
        QCOMPARE(tally().outOfMemory.size(), 1U);
        QCOMPARE(tally().outOfMemory[0].batch, BatchId{4});
        QCOMPARE(tally().outOfMemory[0].deviceFreeBytes.has_value(), device()->info().isGpu());
        VERIFY_OK(deviceSpace().allocate(30 * MiB));
    }

    void pinnedMemoryIsNotReusedBeforeItsCopyEnds() {
        const auto stream = newStream();
        const auto target = valueOf(deviceSpace().allocate(100, stream.get()));
        copy(target, pinnedWith('a'), stream.get());
        pinnedWith('b');
        QCOMPARE(firstByte(target, stream.get()), 'a');
        if (defersWork()) QCOMPARE(memory()->pinned().stats().segmentsMapped, 2U);
        const std::array both{pinnedWith('c'), pinnedWith('d')};
        QCOMPARE(memory()->pinned().stats().segmentsMapped, 2U);
    }

    void aGpuBlockWaitsOnlyForOtherStreams() {
        if (!defersWork()) QSKIP("the copy may have ended already");
        const auto home = newStream();
        for (const auto& user : {home, newStream()}) {
            auto buffer = valueOf(deviceSpace().allocate(100, home.get()));
            const std::uint64_t address = buffer->address();
            copy(buffer, pinnedWith('a'), user.get());
            buffer.reset();
            QCOMPARE(valueOf(deviceSpace().allocate(100, home.get()))->address() == address, user == home);
        }
    }

    void aFullGpuWaitsForPendingFrees() {
        if (!defersWork()) QSKIP("the device's capacity is not ours alone");
        const std::uint64_t capacity = *device()->info().capacityBytes;
        const auto stream = newStream();
        copy(valueOf(deviceSpace().allocate(capacity)), pinnedWith('a'), stream.get());
        VERIFY_OK(deviceSpace().allocate(capacity));
        QCOMPARE(deviceSpace().stats().retries, 1U);
        QVERIFY(tally().outOfMemory.empty());
    }

    void pageableMemoryIsFreeToChangeOnceTheCallReturns() {
        const auto stream = newStream();
        const auto source = valueOf(memory()->host().allocate(1));
        const auto target = valueOf(deviceSpace().allocate(1, stream.get()));
        *source->data() = std::byte{'a'};
        copy(target, source, stream.get());
        *source->data() = std::byte{'b'};
        QCOMPARE(firstByte(target, stream.get()), 'a');
    }

    void theSourcesStreamCannotOverwriteAheadOfTheCopy() {
        const auto theirs = newStream();
        const auto ours = newStream();
        const auto source = valueOf(deviceSpace().allocate(100, theirs.get()));
        const auto target = valueOf(deviceSpace().allocate(100, ours.get()));
        copy(source, pinnedWith('a'), theirs.get());
        copy(target, source, ours.get(), theirs.get());
        copy(source, pinnedWith('b'), theirs.get());
        QCOMPARE(firstByte(source, theirs.get()), 'b');
        QCOMPARE(firstByte(target, ours.get()), 'a');
    }

    void adjacentRunsAreRecordedAsOneCopy() {
        const ScopedActivity activity({.batch = BatchId{5}});
        const auto stream = newStream();
        const BufferSlice from{pinnedWith('a')};
        const BufferSlice to{valueOf(deviceSpace().allocate(100, stream.get()))};
        const std::vector<CopyRun> runs{
            {to, from, 10}, {}, {to.after(10), from.after(10), 20}, {to.after(50), from, 5}};
        VERIFY_OK(copyBytes(runs, stream.get(), nullptr));
        QCOMPARE(tally().copies.size(), 2U);
        const event::Copied& first = tally().copies[0];
        QVERIFY(first.from == from.block() && first.to == to.block() && first.bytes == 30 && first.batch == BatchId{5});
        QCOMPARE(first.stream, device()->info().isGpu() ? stream->id() : 0);
    }

    void hostMemoryStaysLevelWithRaggedSizes() {
        Allocator& host = memory()->host();
        // Each size outgrows every cached segment, which is the worst case for a cache that never gives back.
        for (std::uint64_t bytes = 10 * MiB; bytes <= 100 * MiB; bytes += 2 * MiB) {
            VERIFY_OK(host.allocate(bytes));
            QVERIFY(host.stats().reservedBytes <= bytes * 3 / 2 + 32 * MiB);
        }
        std::mt19937 random(3);
        std::array<BufferPointer, 4> inFlight;
        const auto segmentsMappedBy = [&](int batches) {
            const std::uint64_t before = host.stats().segmentsMapped;
            for (int batch = 0; batch < batches; ++batch) {
                inFlight[batch % 4] = valueOf(host.allocate(12 * MiB + random() % (30 * MiB)));
            }
            return host.stats().segmentsMapped - before;
        };
        segmentsMappedBy(500);
        QVERIFY(segmentsMappedBy(1000) <= 2);
    }

    void threadsLeaveAConsistentRecord() {
        std::atomic<int> wrongValues = 0;
        const auto work = [&](char value) {
            std::mt19937 random(static_cast<unsigned>(value));
            const auto stream = newStream();
            std::array<BufferPointer, 3> held;
            for (int step = 0; step < 200; ++step) {
                BufferPointer& buffer = held[random() % held.size()];
                if (buffer && firstByte(buffer, stream.get()) != value) ++wrongValues;
                buffer = valueOf(deviceSpace().allocate(1 + random() % 5000));
                copy(buffer, pinnedWith(value, buffer->sizeBytes()), stream.get());
            }
        };
        std::vector<std::thread> threads;
        for (const char value : {'a', 'b', 'c', 'd'}) threads.emplace_back(work, value);
        for (std::thread& thread : threads) thread.join();
        QCOMPARE(wrongValues.load(), 0);
        deviceSpace().emptyCache();
        QCOMPARE(deviceSpace().stats().reservedBytes, 0U);
    }
};

LOADERSCOPE_TEST(AllocatorTest)
#include "allocator_test.moc"
