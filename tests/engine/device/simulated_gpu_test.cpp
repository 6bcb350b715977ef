#include "core/base/units.h"
#include "core/engine/device/device.h"
#include "tests/support/suite.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace loaderscope;
using test::valueOf;

namespace {

/// How many pages of the range are in memory, or nothing if it is not mapped.
std::optional<std::size_t> residentPages(std::byte* start, std::size_t bytes) {
    std::vector<unsigned char> flags(bytes / static_cast<std::size_t>(::getpagesize()));
    if (::mincore(start, bytes, flags.data()) != 0) return {};
    return std::count_if(flags.begin(), flags.end(), [](unsigned char flag) { return flag & 1; });
}

}  // namespace

class SimulatedGpuTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void runsOutAtItsCapacityAndNeverRepeatsAnAddress() {
        const auto gpu = openSimulatedGpu(6 * MiB);
        auto first = valueOf(gpu->map(4 * MiB));
        const auto second = valueOf(gpu->map(2 * MiB));
        const auto pinned = valueOf(gpu->mapPinned(8 * MiB));
        QCOMPARE(second->address(), first->address() + 4 * MiB);
        QCOMPARE(valueOf(gpu->usage()).usedBytes, 6 * MiB);
        QCOMPARE(gpu->map(1).error().kind, ErrorKind::OutOfMemory);
        first.reset();
        QCOMPARE(valueOf(gpu->usage()).usedBytes, 2 * MiB);
        QVERIFY(valueOf(gpu->map(4 * MiB))->address() > second->address());
    }

    void commitsOnlyWrittenPages() {
        const auto mapping = valueOf(openSimulatedGpu(GiB)->map(GiB));
        QCOMPARE(residentPages(mapping->data(), GiB), 0U);
        mapping->data()[GiB / 2] = std::byte{1};
        QCOMPARE(residentPages(mapping->data(), GiB), 1U);
    }

    void pagesGoBackToTheSystem() {
        for (const auto& device : {openHostDevice(), openSimulatedGpu(MiB)}) {
            for (const auto map : {&Device::map, &Device::mapPinned}) {
                auto mapping = valueOf((*device.*map)(MiB));
                std::byte* const start = mapping->data();
                QVERIFY(residentPages(start, MiB));
                mapping.reset();
                QVERIFY(!residentPages(start, MiB));
            }
        }
    }

    void workThatNothingWaitsForDoesNotPileUp() {
        const std::byte one{1};
        std::vector<std::byte> copies(5000);
        const auto stream = valueOf(openSimulatedGpu(MiB)->createStream());
        for (std::byte& copy : copies) VERIFY_OK(stream->copy(&copy, &one, 1));
        QVERIFY(copies.front() == one && copies.back() != one);
    }

    void isLabelledAndStandsInForAMissingGpu() {
        const DeviceInfo info = valueOf(openDevice("simulated", GiB))->info();
        QCOMPARE(info.name, "Simulated GPU");
        QCOMPARE(info.capacityBytes, GiB);
        QVERIFY(info.isGpu() && !info.locksPages());
        const auto cuda = openDevice("cuda", GiB);
        QCOMPARE(valueOf(openDevice("auto", GiB))->info().kind, cuda ? DeviceKind::Cuda : DeviceKind::SimulatedGpu);
        if (!cuda) VERIFY_FAILS(cuda, "choose the device simulated");
    }

    void badSettingsAreRefused() {
        for (const char* setting : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
            VERIFY_FAILS(openDevice(setting, GiB), "there is no device called");
        }
        VERIFY_FAILS(openDevice("\x1b[2J", GiB), "\\x1b[2J");
        VERIFY_FAILS(openDevice("simulated", 0), "has no memory");
    }
};

LOADERSCOPE_TEST(SimulatedGpuTest)
#include "simulated_gpu_test.moc"
