#include "core/base/units.h"
#include "tests/engine/device/each_device.h"

using namespace loaderscope;
using test::valueOf;

class DeviceTest : public test::OnEachDevice {
    Q_OBJECT

    /// One byte on its way from pinned memory, through the device, back to pinned memory.
    struct Trip {
        explicit Trip(Device& device) : pinned(valueOf(device.mapPinned(2))), middle(valueOf(device.map(1))) {
            pinned->data()[0] = std::byte{42};
            pinned->data()[1] = std::byte{0};
        }
        void upload(Stream& stream) const { valueOf(stream.copy(middle->data(), pinned->data(), 1)); }
        void download(Stream& stream) const { valueOf(stream.copy(pinned->data() + 1, middle->data(), 1)); }
        bool arrived() const { return pinned->data()[1] == std::byte{42}; }

        std::unique_ptr<DeviceMapping> pinned;
        std::unique_ptr<DeviceMapping> middle;
    };

private Q_SLOTS:
    void aStreamWorksInOrder() {
        const Trip trip(*device());
        const auto stream = newStream();
        trip.upload(*stream);
        trip.download(*stream);
        if (defersWork()) QVERIFY(!trip.arrived());
        VERIFY_OK(stream->synchronize());
        QVERIFY(trip.arrived());
    }

    void aStreamWaitsForAnotherOnlyIfTold() {
        for (const bool told : {false, true}) {
            const Trip trip(*device());
            const auto first = newStream();
            const auto second = newStream();
            QVERIFY(first->id() != 0 && first->id() != second->id());
            trip.upload(*first);
            if (told) VERIFY_OK(orderAfter(second.get(), first.get()));
            trip.download(*second);
            VERIFY_OK(second->synchronize());
            if (told || defersWork()) QCOMPARE(trip.arrived(), told);
        }
    }

    void aStreamWaitsForAnotherDevice() {
        const auto other = openSimulatedGpu(MiB);
        const auto theirs = valueOf(other->createStream());
        const Trip trip(*other);
        trip.upload(*theirs);
        trip.download(*theirs);
        VERIFY_OK(orderAfter(newStream().get(), theirs.get()));
        QVERIFY(trip.arrived());
    }

    void aFenceMarksOnlyEarlierWorkAndOutlivesItsStream() {
        const Trip trip(*device());
        auto stream = newStream();
        trip.upload(*stream);
        const auto uploaded = valueOf(stream->mark());
        trip.download(*stream);
        if (defersWork()) QVERIFY(!valueOf(uploaded->reached()));
        VERIFY_OK(uploaded->wait());
        if (defersWork()) QVERIFY(!trip.arrived());
        stream.reset();
        QVERIFY(trip.arrived());
        QVERIFY(valueOf(uploaded->reached()));
    }

    void freeingMemoryWaitsForItsCopies() {
        Trip trip(*device());
        const auto stream = newStream();
        trip.upload(*stream);
        trip.download(*stream);
        trip.middle.reset();
        QVERIFY(trip.arrived());
    }

    void anImpossibleSizeIsOutOfMemory() {
        QCOMPARE(device()->map(std::uint64_t{1} << 60).error().kind, ErrorKind::OutOfMemory);
        VERIFY_OK(device()->map(MiB));
        const DeviceUsage usage = valueOf(device()->usage());
        QVERIFY(usage.totalBytes > 0 && usage.usedBytes <= usage.totalBytes);
    }
};

LOADERSCOPE_TEST(DeviceTest)
#include "device_test.moc"
