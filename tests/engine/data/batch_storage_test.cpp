#include "tests/engine/data/batch_fixture.h"

using namespace loaderscope;
using namespace loaderscope::test;

class BatchStorageTest : public WithBatches {
    Q_OBJECT
private Q_SLOTS:
    void contiguousSamplesLieBackToBack() {
        Batch batch(onDevice());
        QCOMPARE(allocationsBy([&] { return batch.resize({{1, 2, 3}, {2, 3, 4}, {3, 4, 5}}, DType::Int32); }), 1U);
        QVERIFY(batch.isContiguous() && batch.bytes() == 360 && batch.capacity() == 360);
        const auto samples = batch.placements();
        QVERIFY(samples[0].offsetBytes == 0 && samples[1].offsetBytes == 24 && samples[2].offsetBytes == 120);
        QVERIFY(samples[2].block == batch.buffers().at(0)->id() && samples[2].dataBytes == 240);
        QCOMPARE(addressOf(batch, 2) - addressOf(batch, 0), 120);
    }

    void emptySamplesEmptyBatchesAndScalarsAreValid() {
        for (const Contiguity state : {Contiguity::Contiguous, Contiguity::Noncontiguous}) {
            QCOMPARE(batchOf({}, state).state(), state);
            QVERIFY(!batchOf({{0, 3}, {2, 0}}, state).isAllocated());
            QCOMPARE(valuesOf(batchOf({{0}, {2}, {0}, {1}}, state)), counting(0, 3));
            const Batch scalars = batchOf(Shapes(3), state);
            QVERIFY(scalars.rank() == 0U && scalars.bytes() == 12 && valuesOf(scalars) == counting(0, 3));
        }
    }

    void aRefusedResizeChangesNothing() {
        constexpr std::int64_t huge = std::int64_t{1} << 60;
        for (const Contiguity state : {Contiguity::Contiguous, Contiguity::Noncontiguous}) {
            Batch batch = batchOf({{2}, {3}}, state);
            VERIFY_REFUSED(batch, resize({{1}}, DType::None), "type is none");
            VERIFY_REFUSED(batch, resize({{1}, {-4}}, DType::Int8), "[-4] has a negative extent on axis 0 in sample 1");
            VERIFY_REFUSED(batch, resize({{1}, {1, 1}}, DType::Int8),
                           "sample 1 has the wrong rank: expected 1, found 2");
            VERIFY_REFUSED(batch, resize({{huge, 8}}, DType::Int8), "overflows");
            VERIFY_REFUSED(batch, resize({{huge}, {huge}}, DType::Int32), "overflows a 64-bit count at sample 1");
            VERIFY_REFUSED(batch, resize({Shape(65, 1)}, DType::Int8), "limit of 64");
            VERIFY_REFUSED(batch, resize({{100}, {huge}}, DType::Int8, state), "out of memory");
            VERIFY_REFUSED(batch, resizeSample(1, {huge}), "out of memory");
            VERIFY_REFUSED(batch, resizeSample(1, {1, 1}), "expected 1, found 2");
            VERIFY_REFUSED(batch, resizeSample(2, {1}), "no sample 2");
            VERIFY_REFUSED(batch, reserve(~std::uint64_t{0}), "out of memory");
            VERIFY_REFUSED(batch, reserve(1, huge), "limit of");
            VERIFY_REFUSED(batch, setSize(huge), "limit of");
            QCOMPARE(valuesOf(batch), counting(0, 5));
        }
    }

    void capacityGrowsByATenthAndResizeNeverLowersIt() {
        for (const Contiguity state : {Contiguity::Contiguous, Contiguity::Noncontiguous}) {
            Batch batch(onDevice());
            const auto resizeTo = [&](const Shapes& shapes) {
                return allocationsBy([&] { return batch.resize(shapes, DType::UInt8, state); });
            };
            QVERIFY(resizeTo({{1000}}) == 1 && batch.capacity() == 1000);
            QVERIFY(resizeTo({{1001}}) == 1 && batch.capacity() == 1100);
            QVERIFY(resizeTo({}) == 0 && resizeTo({{1100}}) == 0 && resizeTo({{5}}) == 0 && batch.capacity() == 1100);
            QVERIFY(resizeTo({{2000}}) == 1 && batch.capacity() == 2000);
        }
    }

    void shrinkToFitKeepsValuesAndShares() {
        for (const Contiguity state : {Contiguity::Contiguous, Contiguity::Noncontiguous}) {
            Batch batch = batchOf({{2}, {3}, {50}}, state);
            QVERIFY(batch.setSize(2) && batch.capacity() == 220 && batch.shrinkToFit());
            QVERIFY(batch.capacity() == 20 && batch.state() == state && valuesOf(batch) == counting(0, 5));
            QCOMPARE(allocationsBy([&] { return batch.shrinkToFit(); }), 0U);
        }
        const Batch other = batchOf({{1}, {9}});
        Batch batch = batchOf({{2}, {50}});
        QVERIFY(batch.setSample(1, other, 0) && batch.shrinkToFit());
        QVERIFY(relationOf(batch, 0) == Relation::Owns && addressOf(batch, 1) == addressOf(other, 0));
        QCOMPARE(batch.capacity(), 8U + 40U);
    }

    void theAutomaticPolicyKeepsAStateWhileSamplesFit() {
        Batch batch = batchOf({{4}, {4}}, Contiguity::Noncontiguous);
        QCOMPARE(allocationsBy([&] { return batch.resize({{4}, {1}}, DType::Int32); }), 0U);
        QVERIFY(!batch.isContiguous());
        QCOMPARE(allocationsBy([&] { return batch.resize({{1}, {5}}, DType::Int32); }), 1U);
        QVERIFY(batch.isContiguous() && batch.capacity() == 35);
        QVERIFY(batch.resize({{1}}, DType::Int32) && batch.resize({{90}, {9}}, DType::Int32) && batch.isContiguous());
    }

    void oneBufferServesEitherStateWithoutAllocating() {
        Batch batch = batchOf({{4}, {4}});
        QCOMPARE(allocationsBy([&] { return batch.resize({{6}, {2}}, DType::Int32, Contiguity::Noncontiguous); }), 0U);
        QCOMPARE(allocationsBy([&] { return batch.resize({{1}, {7}}, DType::Int32, Contiguity::Contiguous); }), 0U);
    }

    void reserveNeedsNoType() {
        Batch one(onDevice());
        QCOMPARE(allocationsBy([&] { return one.reserve(100); }), 1U);
        VERIFY_OK(one.setType(DType::Int32));
        QCOMPARE(allocationsBy([&] { return one.resize({{20}, {5}}, DType::Int32); }), 0U);
        QVERIFY(one.isContiguous());
        Batch many(onDevice());
        QCOMPARE(allocationsBy([&] { return many.reserve(40, 3); }), 3U);
        QCOMPARE(allocationsBy([&] { return many.resize({{10}, {1}, {10}}, DType::Int32); }), 0U);
        QVERIFY(!many.isContiguous() && many.capacity() == 120);
    }

    void reserveLosesNoSamples() {
        Batch batch = batchOf({{2}, {3}, {4}});
        QVERIFY(batch.reserve(500) && batch.capacity() == 500 && valuesOf(batch) == counting(0, 9));
        QVERIFY(batch.reserve(100, 2) && !batch.isContiguous() && valuesOf(batch) == counting(0, 9));
        QVERIFY(batch.reserve(1) && batch.isContiguous() && valuesOf(batch) == counting(0, 9));
    }

    void setSizeKeepsTheFirstSamplesAndAddsEmptyOnes() {
        for (const Contiguity state : {Contiguity::Contiguous, Contiguity::Noncontiguous}) {
            Batch batch = batchOf({{1, 2}, {3, 1}}, state);
            QVERIFY(batch.setSize(1) && allocationsBy([&] { return batch.setSize(3); }) == 0);
            QCOMPARE(batch.shapes(), Shapes({{1, 2}, {0, 0}, {0, 0}}));
            QCOMPARE(valuesOf(batch), counting(0, 2));

            Batch scalars = batchOf(Shapes(1), state, 7);
            QCOMPARE(allocationsBy([&] { return scalars.setSize(2); }), 1U);
            QVERIFY(scalars.bytes() == 8 && scalars.state() == state && valuesOf(scalars, 0) == Values{7});
        }
    }

    void setSizeDropsTheSharesOfTheRest() {
        Batch batch = batchOf({{1}, {1}});
        VERIFY_OK(batch.setSample(1, batchOf({{8}}), 0));
        const NodeId shared = batch.placements()[1].block;
        QVERIFY(isLive(shared) && batch.setSize(1) && !isLive(shared));
    }

    void makeNoncontiguousMovesNothing() {
        Batch batch = batchOf({{2}, {3}});
        const std::byte* const second = addressOf(batch, 1);
        const NodeId buffer = batch.placements()[0].block;
        const std::size_t copies = tally().copies.size();
        QCOMPARE(allocationsBy([&] { return batch.makeNoncontiguous(); }), 0U);
        QVERIFY(!batch.isContiguous() && addressOf(batch, 1) == second && tally().copies.size() == copies);
        QVERIFY(batch.resizeSample(0, {9}) && isLive(buffer) && valuesOf(batch, 1) == counting(2, 3));
        QVERIFY(batch.resizeSample(1, {9}) && !isLive(buffer));
    }

    void makeContiguousAllocatesOnceAndKeepsValues() {
        Batch batch = batchOf({{2}, {0}, {3}}, Contiguity::Noncontiguous, 0, onDevice(newStream()));
        QCOMPARE(allocationsBy([&] { return batch.makeContiguous(); }), 1U);
        QVERIFY(batch.isContiguous() && batch.capacity() == 20 && valuesOf(batch) == counting(0, 5));
        QCOMPARE(allocationsBy([&] { return batch.makeContiguous(); }), 0U);
    }

    void capacityCountsEachKeptBufferOnceAndInFull() {
        constexpr std::int64_t gibibyte = std::int64_t{1} << 30;
        Batch batch(onDevice());
        QVERIFY(batch.resize({{1}, {gibibyte - 1}}, DType::UInt8) && batch.makeNoncontiguous());
        QCOMPARE(batch.capacity(), gibibyte);
        VERIFY_OK(batch.setSample(1, batch, 0));
        QVERIFY(batch.bytes() == 2 && batch.capacity() == gibibyte);
    }
};

LOADERSCOPE_TEST(BatchStorageTest)
#include "batch_storage_test.moc"
