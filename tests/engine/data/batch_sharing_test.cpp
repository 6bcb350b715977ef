#include "tests/engine/data/batch_fixture.h"

using namespace loaderscope;
using namespace loaderscope::test;

class BatchSharingTest : public WithBatches {
    Q_OBJECT
private Q_SLOTS:
    void aSampleOwnsAliasesOrShares() {
        Batch other = batchOf({{2}, {2}}, Contiguity::Contiguous, 100);
        Batch batch = batchOf({{2}, {2}, {2}});
        QVERIFY(batch.resizeSample(0, {3}) && !batch.isContiguous() && batch.setSample(2, other, 1));
        QCOMPARE(relationOf(batch, 0), Relation::Owns);
        QCOMPARE(relationOf(batch, 1), Relation::Aliases);
        QCOMPARE(relationOf(batch, 2), Relation::Shares);

        VERIFY_OK(batch.copySample(2, tensorOf({2}, 7, onHost())));
        QCOMPARE(valuesOf(other), Values({100, 101, 7, 8}));
        VERIFY_OK(other.copySample(1, tensorOf({2}, 50, onHost())));
        other.reset();
        QCOMPARE(valuesOf(batch, 2), counting(50, 2));
        QCOMPARE(batch.buffers().size(), 3U);
    }

    void growingPastAShareFails() {
        const Batch other = batchOf({{2}, {9}});
        for (const ContiguityPolicy policy : {ContiguityPolicy::Auto, ContiguityPolicy::Noncontiguous}) {
            Batch batch = batchOf({{5}}, Contiguity::Noncontiguous);
            QVERIFY(batch.setPolicy(policy) && batch.setSample(0, other, 0));
            const char* const reason = "sample 0 needs 12 bytes, but shares only 8 bytes";
            VERIFY_REFUSED(batch, resize({{3}}, DType::Int32), reason);
            VERIFY_REFUSED(batch, resizeSample(0, {3}), reason);
            VERIFY_REFUSED(batch, reserve(12, 1), reason);
            VERIFY_REFUSED(batch, copySample(0, tensorOf({3}, 0, onHost())), reason);
            QVERIFY(batch.resizeSample(0, {1}) && batch.resizeSample(0, {2}));
            QVERIFY(batch.setSample(0, other, 1) && batch.resizeSample(0, {3}));
        }
        Batch batch(onDevice());
        QVERIFY(batch.setPolicy(ContiguityPolicy::Contiguous) && batch.shareData(other));
        VERIFY_REFUSED(batch, resize({{12}}, DType::Int32), "the batch needs 48 bytes, but shares only 44");
        VERIFY_REFUSED(batch, reserve(45), "shares only 44");
        batch.reset();
        VERIFY_OK(batch.resize({{12}}, DType::Int32));
    }

    void setSampleSharesAfterTheSourcesStream() {
        Batch batch = batchOf({{1, 1}, {1, 1}}, Contiguity::Contiguous, 0, onDevice(newStream()));
        VERIFY_OK(batch.setLayout("HW"));
        const Tensor source = tensorOf({2, 3}, 40, onDevice(newStream()));
        QCOMPARE(allocationsBy([&] { return batch.setSample(1, source); }), 0U);
        QVERIFY(addressOf(batch, 1) == source.storage().data() && batch.shapes()[1] == source.shape());
        QVERIFY(!batch.isContiguous() && batch.layout() == "HW");
        QCOMPARE(valuesOf(batch, 1), counting(40, 6));
    }

    void aRefusedSetSampleLeavesTheBatchContiguous() {
        Batch batch = batchOf({{1, 1}, {1, 1}});
        VERIFY_OK(batch.setLayout("HW"));
        Tensor floats = valueOf(Tensor::create(onDevice(), DType::Float32, {1, 1}));
        VERIFY_REFUSED(batch, setSample(1, floats), "not allocated");
        VERIFY_OK(floats.mutableView());
        VERIFY_REFUSED(batch, setSample(1, floats), "sample 1 has the wrong type: expected int32, found float32");
        VERIFY_REFUSED(batch, setSample(1, tensorOf({1}, 0, onDevice())), "rank: expected 2, found 1");
        VERIFY_REFUSED(batch, setSample(1, tensorOf({1, 1}, 0, onDevice(), "WH")), "layout: expected HW, found WH");
        Residence locked = onDevice();
        locked.pinned = true;
        VERIFY_REFUSED(batch, setSample(1, tensorOf({1, 1}, 0, locked)), "expected pageable, found pinned");
        const Residence elsewhere{std::make_shared<MemorySystem>(openSimulatedGpu(1U << 30)), DeviceSide::Gpu};
        VERIFY_REFUSED(batch, setSample(1, tensorOf({1, 1}, 0, elsewhere)), "wrong device");
        VERIFY_REFUSED(batch, setSample(2, batch, 0), "no sample 2");
        VERIFY_REFUSED(batch, setSample(0, batch, 5), "no sample 5");

        Tensor reader = valueOf(Tensor::create(onDevice(), DType::Int32, {1, 1}));
        VERIFY_OK(reader.shareData(tensorOf({1}, 0, onDevice())));
        VERIFY_REFUSED(batch, setSample(1, reader), "read-only");
    }

    void shareDataTakesEverythingAndOutlivesTheSource() {
        for (const Contiguity state : {Contiguity::Contiguous, Contiguity::Noncontiguous}) {
            const auto stream = newStream();
            Batch source = batchOf({{1, 2}, {3, 1}}, state, 0, onDevice(stream));
            VERIFY_OK(source.setLayout("HW"));
            const std::string before = describe(source);
            QVERIFY(source.shareData(source) && describe(source) == before);

            Batch batch = batchOf({{7}}, Contiguity::Contiguous, 0, pinned());
            QCOMPARE(allocationsBy([&] { return batch.shareData(source); }), 0U);
            QVERIFY(batch.state() == state && batch.layout() == "HW" && batch.shapes() == source.shapes());
            const Residence& residence = batch.residence();
            QVERIFY(residence.isOnSameDeviceAs(onDevice()) && !residence.pinned && residence.order == stream);
            QVERIFY(addressOf(batch, 1) == addressOf(source, 1) && relationOf(batch, 1) == Relation::Shares);
            source.reset();
            QCOMPARE(valuesOf(batch), counting(0, 5));
        }
    }

    void outsideMemoryComesWithAnOwner() {
        std::shared_ptr<DeviceMapping> owner = valueOf(device()->map(24));
        const std::weak_ptr<DeviceMapping> watcher = owner;
        const std::span bytes(owner->data(), 24);
        Batch batch(onDevice(newStream()));
        VERIFY_REFUSED(batch, shareData({bytes, owner}, {{7}}, DType::Int32), "need 28 bytes, and it has 24");
        VERIFY_REFUSED(batch, shareData({bytes, nullptr}, {{1}}, DType::Int32), "no owner");
        VERIFY_REFUSED(batch, shareData({bytes.subspan(1), owner}, {{1}}, DType::Int32), "not aligned");
        VERIFY_OK(batch.shareData({bytes, std::exchange(owner, {})}, {{2}, {3}}, DType::Int32));
        QVERIFY(addressOf(batch, 1) == bytes.data() + 8 && relationOf(batch, 1) == Relation::Shares);
        VERIFY_OK(batch.copySample(1, tensorOf({3}, 5, pinned())));
        QCOMPARE(valuesOf(batch, 1), counting(5, 3));
        QVERIFY(!watcher.expired());
        batch.reset();
        QVERIFY(watcher.expired());
    }

    void asTensorPrependsTheCountAndKeepsTheBuffer() {
        Batch batch = batchOf(Shapes(3, {2, 3, 4}));
        QVERIFY(batch.setLayout("HWC") && batch.makeNoncontiguous());
        const Tensor tensor = valueOf(batch.asTensor());
        QVERIFY(tensor.shape() == Shape({3, 2, 3, 4}) && tensor.layout() == "NHWC");
        QCOMPARE(tensor.storage().data(), addressOf(batch, 0));
        VERIFY_OK(batch.setSize(0));
        QCOMPARE(valueOf(batch.asTensor()).shape(), Shape(4, 0));
        batch.reset();
        QCOMPARE(valuesOf(tensor), counting(0, 72));
        VERIFY_FAILS(batch.asTensor(), "type is none");
    }

    void asTensorNeedsSamplesBackToBackInOneBuffer() {
        const Batch ragged = batchOf({{2}, {0}, {4}});
        VERIFY_FAILS(ragged.asTensor(), "sample 1 has the wrong shape for one tensor: expected [2], found [0]");
        VERIFY_FAILS(ragged.asTensor({7}), "expected 6, found 7");
        QCOMPARE(valuesOf(valueOf(ragged.asTensor({3, 2}))), counting(0, 6));

        Batch adjacent(onDevice());
        VERIFY_OK(adjacent.resize({{512}, {512}}, DType::UInt8, Contiguity::Noncontiguous));
        QCOMPARE(addressOf(adjacent, 1), addressOf(adjacent, 0) + 512);
        VERIFY_FAILS(adjacent.asTensor(), "sample 1 does not follow");

        Batch gapped = batchOf({{3}, {2}});
        VERIFY_OK(gapped.resizeSample(0, {2}));
        VERIFY_FAILS(gapped.asTensor(), "sample 1 does not follow");
    }
};

LOADERSCOPE_TEST(BatchSharingTest)
#include "batch_sharing_test.moc"
