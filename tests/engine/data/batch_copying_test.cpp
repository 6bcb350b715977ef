#include "tests/engine/data/batch_fixture.h"

#include <random>

using namespace loaderscope;
using namespace loaderscope::test;

class BatchCopyingTest : public WithBatches {
    Q_OBJECT

    /// Every kind of memory, with a stream and without, and a second GPU.
    std::vector<Residence> residences() const {
        const auto second = std::make_shared<MemorySystem>(openSimulatedGpu(1U << 30));
        return {onHost(),
                pinned(),
                {.memory = memory(), .order = newStream()},
                {.memory = memory(), .pinned = true, .order = newStream()},
                onDevice(),
                onDevice(newStream()),
                onDevice(newStream()),
                {.memory = second, .pinned = true},
                {.memory = second, .device = DeviceSide::Gpu, .order = valueOf(second->device().createStream())}};
    }

private Q_SLOTS:
    void copySampleChecksTypeRankAndLayout() {
        Batch batch = batchOf({{2, 3}});
        VERIFY_OK(batch.setLayout("HW"));
        Tensor bytes = valueOf(Tensor::create(onHost(), DType::UInt8, {2, 3}));
        VERIFY_OK(bytes.mutableView());
        VERIFY_REFUSED(batch, copySample(0, bytes), "expected int32, found uint8");
        VERIFY_REFUSED(batch, copySample(0, tensorOf({6}, 9, onHost())), "rank: expected 2, found 1");
        VERIFY_REFUSED(batch, copySample(0, tensorOf({2, 3}, 9, onHost(), "WH")), "expected HW, found WH");
        VERIFY_REFUSED(batch, copySample(0, tensorOf({2, 2}, 9, onHost())), "contiguous batch: expected 6, found 4");
        QCOMPARE(valuesOf(batch), counting(0, 6));
        VERIFY_OK(batch.copySample(0, tensorOf({3, 2}, 9, pinned(), "HW")));
        QVERIFY(batch.isContiguous() && batch.shapes()[0] == Shape({3, 2}) && valuesOf(batch) == counting(9, 6));
    }

    void copySampleResizesInANoncontiguousBatch() {
        Batch batch = batchOf({{1}, {4}}, Contiguity::Noncontiguous);
        VERIFY_OK(batch.copySample(0, batch, 1));
        QCOMPARE(valuesOf(batch), Values({1, 2, 3, 4, 1, 2, 3, 4}));
        QVERIFY(addressOf(batch, 0) != addressOf(batch, 1));
    }

    void copyingOntoItselfDoesNothing() {
        Batch batch = batchOf({{2}, {3}});
        const std::string before = describe(batch);
        const std::size_t copies = tally().copies.size();
        QVERIFY(batch.copySample(1, batch, 1) && batch.copyFrom(batch));
        QVERIFY(describe(batch) == before && tally().copies.size() == copies);
    }

    void copyFromCrossesStatesDevicesAndStreams() {
        const auto places = residences();
        std::int32_t first = 0;
        for (const Residence& from : places) {
            for (const Residence& to : places) {
                for (const unsigned states : {0U, 1U, 2U, 3U}) {
                    // Work is outstanding on both streams, and the values differ from what reused memory holds.
                    first += 100;
                    const auto toState = static_cast<Contiguity>(states % 2);
                    Batch batch = batchOf({{9}, {9}, {9}}, toState, -first, to);
                    Batch source = batchOf({{1, 2}, {0, 5}, {2, 2}}, static_cast<Contiguity>(states / 2), first, from);
                    QVERIFY(source.setLayout("HW") && batch.copyFrom(source));
                    QVERIFY(batch.shapes() == source.shapes() && batch.layout() == "HW" && batch.state() == toState);
                    source.reset();
                    QCOMPARE(valuesOf(batch), counting(first, 6));
                }
            }
        }
    }

    void aContiguousTransferIsOneCopy() {
        const Batch staged = batchOf({{2}, {3}, {4}}, Contiguity::Contiguous, 0, pinned());
        Batch batch(onDevice(newStream()));
        const std::size_t copies = tally().copies.size();
        QVERIFY(batch.copyFrom(staged) && batch.synchronize());
        QVERIFY(tally().copies.size() == copies + 1 && tally().copies.back().bytes == 36);
    }

    void copyFromSparesASourceWhoseMemoryItShares() {
        const Batch source = batchOf({{2}, {2}});
        Batch swapped = batchOf({{2}, {2}});
        QVERIFY(swapped.setSample(0, source, 1) && swapped.setSample(1, source, 0) && swapped.copyFrom(source));
        QCOMPARE(valuesOf(swapped), counting(0, 4));
        QCOMPARE(valuesOf(source), counting(0, 4));
    }

    void anySequenceOfCallsKeepsValuesAndFailsCleanly() {
        std::mt19937 random(11);
        const auto below = [&](std::size_t limit) { return static_cast<std::int64_t>(random() % limit); };
        Batch batch = batchOf({{1}}, Contiguity::Contiguous, 0, onDevice(newStream()));
        std::vector<Values> expected{{0}};
        for (std::int32_t first = 10; first < 15000; first += 10) {
            const std::size_t index = below(batch.size() + 1);
            const Shape shape{below(6)};
            const Shapes shapes{{below(6)}, {below(6)}};
            const auto state = static_cast<Contiguity>(below(2));
            const std::string before = describe(batch);
            std::vector<Values> next = expected;
            Result<void> outcome;
            switch (const auto dice = below(12)) {
            case 0: outcome = batch.makeContiguous(); break;
            case 1: outcome = batch.makeNoncontiguous(); break;
            case 2: outcome = batch.reserve(below(100)); break;
            case 3: outcome = batch.reserve(below(30), below(5)); break;
            case 4: outcome = batch.shrinkToFit(); break;
            case 5: outcome = batch.setPolicy(static_cast<ContiguityPolicy>(below(3))); break;
            case 6: outcome = batch.setOrder(below(2) ? newStream() : nullptr); break;
            case 7:
                next.resize(below(6));
                outcome = batch.setSize(next.size());
                break;
            case 8:
            case 9: {
                const Tensor source = tensorOf(shape, first, onDevice(newStream()));
                outcome = dice == 8 ? batch.setSample(index, source) : batch.copySample(index, source);
                if (outcome) next[index] = counting(first, shape[0]);
                break;
            }
            default: {
                const Batch source = batchOf(shapes, state, first, onDevice(newStream()));
                outcome = dice == 10 ? batch.shareData(source) : batch.copyFrom(source);
                next = {counting(first, shapes[0][0]), counting(first + static_cast<int>(shapes[0][0]), shapes[1][0])};
            }
            }
            if (outcome) expected = next;
            if (!outcome) QCOMPARE(describe(batch), before);
            QCOMPARE(batch.size(), expected.size());
            for (std::size_t sample = 0; sample < batch.size(); ++sample)
                QCOMPARE(valuesOf(batch, sample), expected[sample]);
            if (batch.isContiguous()) VERIFY_OK(batch.asTensor({static_cast<std::int64_t>(batch.bytes() / 4)}));
            QVERIFY(batch.policy() !=
                    (batch.isContiguous() ? ContiguityPolicy::Noncontiguous : ContiguityPolicy::Contiguous));
            const auto held = batch.buffers();
            QCOMPARE(tally().liveBlocks.size(),
                     static_cast<std::size_t>(std::count_if(
                         held.begin(), held.end(), [](const auto& buffer) { return buffer->sizeBytes() > 0; })));
        }
    }
};

LOADERSCOPE_TEST(BatchCopyingTest)
#include "batch_copying_test.moc"
