#include "tests/engine/device/each_device.h"

#include "core/base/units.h"
#include "tests/engine/device/cuda_stand_in.h"

namespace loaderscope::test {
namespace {

constexpr std::uint64_t capacityBytes = 4 * GiB;

}  // namespace

void OnEachDevice::initTestCase_data() {
    QTest::addColumn<QString>("setting");
    for (const char* setting : {"cpu", "simulated", "cuda"}) QTest::newRow(setting) << setting;
#ifdef HAS_CUDA_STAND_IN
    QTest::newRow("cuda-stand-in") << "stand-in";
#endif
}

void OnEachDevice::init() {
    QFETCH_GLOBAL(QString, setting);
#ifdef HAS_CUDA_STAND_IN
    if (setting == "stand-in") {
        standIn_ = std::make_shared<CudaStandIn>(capacityBytes);
        setting = QString("cuda:%1").arg(CudaStandIn::gpuIndex);
    }
#endif
    auto opened = openDevice(setting.toStdString(), capacityBytes);
    if (!opened && setting == "cuda") QSKIP(opened.error().cause.c_str());
    device_ = valueOf(std::move(opened));
    setUnreturnableErrorHandler([](const Error& error) { QFAIL(error.describe().c_str()); });
    setUp();
}

void OnEachDevice::cleanup() {
    tearDown();
    const std::weak_ptr<Device> device = std::exchange(device_, {});
    const auto standIn = std::exchange(standIn_, {});
    setUnreturnableErrorHandler(nullptr);
    QVERIFY(device.expired());
    if (!standIn) return;
    QCOMPARE(standIn->liveResources.size(), 0U);
    QCOMPARE(standIn->misuses, 0);
}

}  // namespace loaderscope::test
