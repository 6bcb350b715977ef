#include "tests/engine/data/batch_fixture.h"

#include <numeric>

using namespace loaderscope;
using namespace loaderscope::test;

class BatchPropertiesTest : public WithBatches {
    Q_OBJECT
private Q_SLOTS:
    void aNewBatchIsEmptyUntypedPageableAndAutomatic() {
        const Batch batch({memory()});
        QVERIFY(batch.size() == 0 && batch.dtype() == DType::None && !batch.rank() && batch.layout().empty());
        QVERIFY(!batch.residence().pinned && batch.policy() == ContiguityPolicy::Auto && !batch.isAllocated());
    }

    void settersWorkInAnyOrderAndNeedNoSamples() {
        const auto stream = newStream();
        const std::vector<std::function<Result<void>(Batch&)>> setters{
            [&](Batch& batch) { return batch.setDevice(onDevice().device); },
            [&](Batch& batch) { return batch.setOrder(stream); },
            [](Batch& batch) { return batch.setPinned(true); },
            [](Batch& batch) { return batch.setType(DType::Int16); },
            [](Batch& batch) { return batch.setRank(3); },
            [](Batch& batch) { return batch.setLayout("HWC"); },
            [](Batch& batch) { return batch.setSize(2); }};
        std::array<std::size_t, 7> order{};
        std::iota(order.begin(), order.end(), 0);
        do {
            Batch batch(onHost());
            for (const std::size_t setter : order) VERIFY_OK(setters[setter](batch));
            QCOMPARE(batch.shapes(), Shapes(2, {0, 0, 0}));
            VERIFY_OK(batch.setSize(0));
            QVERIFY(batch.dtype() == DType::Int16 && batch.rank() == 3U && batch.layout() == "HWC");
            const Residence& residence = batch.residence();
            QVERIFY(residence.device == onDevice().device && residence.pinned && residence.order == stream);
        } while (std::next_permutation(order.begin(), order.end()));
        QCOMPARE(tally().allocations, 0U);
    }

    void allocationFixesDevicePinnednessTypeAndRank() {
        Batch batch = batchOf({{2, 3}});
        if (memory()->gpu()) {
            VERIFY_REFUSED(batch, setDevice(DeviceSide::Host), "from " + device()->info().name + " to Host");
        } else {
            VERIFY_REFUSED(batch, setDevice(DeviceSide::Gpu), "the device is the host");
        }
        VERIFY_REFUSED(batch, setPinned(true), "from pageable to pinned");
        VERIFY_REFUSED(batch, setType(DType::Float32), "from int32 to float32");
        VERIFY_REFUSED(batch, setRank(1), "from 2 to 1");
        QVERIFY(batch.setDevice(onDevice().device) && batch.setPinned(false) && batch.setType(DType::Int32) &&
                batch.setRank(2));
        VERIFY_OK(batch.resize({{4}}, DType::Float32));
        QVERIFY(batch.dtype() == DType::Float32 && batch.rank() == 1U);
    }

    void aNewOrderWaitsForTheOld() {
        for (const auto& next : {newStream(), std::shared_ptr<Stream>()}) {
            const auto first = newStream();
            Batch batch = batchOf({{4}}, Contiguity::Contiguous, next ? 10 : 20, onDevice(first));
            VERIFY_OK(batch.setOrder(next));
            QCOMPARE(valuesOf(batch), counting(next ? 10 : 20, 4));
        }
    }

    void aLayoutHasOneLetterPerAxis() {
        Batch batch = batchOf({{2, 3}});
        VERIFY_REFUSED(batch, setLayout("HWC"), "has 3 letters, but the rank is 2");
        VERIFY_REFUSED(batch, setLayout("H\n"), "not made of letters");
        QVERIFY(batch.setLayout("HW") && batch.resize({{1, 1}}, DType::Int8) && batch.resize({}, DType::Int8));
        QCOMPARE(batch.layout(), "HW");
        VERIFY_OK(batch.resize({{6}}, DType::Int8));
        QCOMPARE(batch.layout(), "");

        Batch unranked(onDevice());
        VERIFY_OK(unranked.setLayout("HW"));
        VERIFY_REFUSED(unranked, setRank(3), "has 2 letters");
    }

    void aContiguousPolicyRefusesTheOtherState() {
        const Batch scattered = batchOf({{2}, {3}}, Contiguity::Noncontiguous);
        Batch batch(onDevice());
        QVERIFY(batch.setPolicy(ContiguityPolicy::Contiguous) && batch.isContiguous() && batch.copyFrom(scattered));
        const char* const reason = "needs a noncontiguous batch, but the policy is contiguous";
        VERIFY_REFUSED(batch, resize({{1}}, DType::Int32, Contiguity::Noncontiguous), reason);
        VERIFY_REFUSED(batch, resizeSample(0, {1}), reason);
        VERIFY_REFUSED(batch, reserve(8, 2), reason);
        VERIFY_REFUSED(batch, makeNoncontiguous(), reason);
        VERIFY_REFUSED(batch, setSample(0, scattered, 0), reason);
        VERIFY_REFUSED(batch, shareData(scattered), reason);
        VERIFY_REFUSED(batch, setPolicy(ContiguityPolicy::Noncontiguous), "from contiguous to noncontiguous");
        QVERIFY(batch.reserve(1000) && batch.shareData(batchOf({{1}})));
        QCOMPARE(batch.policy(), ContiguityPolicy::Contiguous);
    }

    void aNoncontiguousPolicyRefusesTheOtherState() {
        Batch batch(onDevice());
        QVERIFY(batch.setPolicy(ContiguityPolicy::Noncontiguous) && batch.resize({{2}, {3}}, DType::Int32));
        QVERIFY(!batch.isContiguous() && batch.buffers().size() == 2);
        const char* const reason = "needs a contiguous batch, but the policy is noncontiguous";
        VERIFY_REFUSED(batch, resize({{1}}, DType::Int32, Contiguity::Contiguous), reason);
        VERIFY_REFUSED(batch, reserve(8), reason);
        VERIFY_REFUSED(batch, makeContiguous(), reason);
        VERIFY_REFUSED(batch, shareData(batchOf({{1}})), reason);
        VERIFY_REFUSED(batch, setPolicy(ContiguityPolicy::Contiguous), "from noncontiguous to contiguous");
        QVERIFY(batch.setPolicy(ContiguityPolicy::Auto) && batch.makeContiguous());
    }

    void aSampleViewIsCheckedAndOnlyGainsConst() {
        static_assert(std::is_convertible_v<SampleView, ConstSampleView>);
        static_assert(!std::is_constructible_v<SampleView, ConstSampleView>);
        static_assert(
            std::is_same_v<decltype(std::declval<ConstSampleView>().as<float>()), Result<std::span<const float>>>);
        Batch batch = batchOf({{2}, {3}});
        const ConstSampleView view = valueOf(batch.sample(1));
        QVERIFY(view.shape() == Shape{3} && view.dtype() == DType::Int32 && view.data() == addressOf(batch, 0) + 8);
        QCOMPARE(valueOf(view.as<std::int32_t>()).size(), 3U);
        VERIFY_FAILS(view.as<float>(), "int32 cannot be accessed as float32");
        VERIFY_FAILS(batch.sample(2), "no sample 2 in a batch of 2");
        VERIFY_FAILS(std::as_const(batch).sample(2), "no sample 2");
    }

    void bytesAndStringsAreArraysOfBytes() {
        for (const DType dtype : {DType::Bytes, DType::String}) {
            Batch text(onHost());
            Batch moved(onDevice());
            VERIFY_OK(text.resize({{2}, {0}, {3}}, dtype));
            std::memcpy(valueOf(text.sample(2)).data(), "cat", 3);
            QVERIFY(moved.copyFrom(text) && text.resize({{50}}, dtype) && text.copyFrom(moved));
            QVERIFY(text.dtype() == dtype && text.bytes() == 5);
            QCOMPARE(valueOf(valueOf(text.sample(2)).as<std::uint8_t>())[2], 't');
        }
    }

    void resetAndMovesKeepResidenceAndPolicy() {
        static_assert(!std::is_copy_constructible_v<Batch> && std::is_nothrow_move_constructible_v<Batch>);
        Residence residence = onDevice(newStream());
        residence.pinned = true;
        Batch fresh(residence);
        VERIFY_OK(fresh.setPolicy(ContiguityPolicy::Contiguous));
        Batch batch = batchOf({{2, 3}}, Contiguity::Contiguous, 0, residence);
        QVERIFY(batch.setPolicy(ContiguityPolicy::Contiguous) && batch.setLayout("HW"));

        const std::string full = describe(batch);
        Batch moved = std::move(batch);
        QCOMPARE(describe(moved), full);
        QCOMPARE(describe(batch), describe(fresh));  // NOLINT(bugprone-use-after-move)
        moved.reset();
        QCOMPARE(describe(moved), describe(fresh));
        QVERIFY(tally().liveBlocks.empty());
    }
};

LOADERSCOPE_TEST(BatchPropertiesTest)
#include "batch_properties_test.moc"
