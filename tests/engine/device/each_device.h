#pragma once

#include "core/engine/device/device.h"
#include "tests/support/suite.h"

namespace loaderscope::test {

struct CudaStandIn;

/// Runs each test of a derived class on the host, a simulated GPU, the CUDA device over a stand-in for its runtime,
/// and a real GPU where there is one. Afterwards nothing may hold the device, and no resource of it may be left.
class OnEachDevice : public QObject {
    Q_OBJECT

protected:
    const std::shared_ptr<Device>& device() const { return device_; }
    std::shared_ptr<Stream> newStream() const { return valueOf(device_->createStream()); }
    /// Whether work is certain to stay undone until something waits for it.
    bool defersWork() const { return standIn_ || device_->info().kind == DeviceKind::SimulatedGpu; }

    /// For what a derived class builds on the device.
    virtual void setUp() {}
    virtual void tearDown() {}

private Q_SLOTS:
    void initTestCase_data();
    void init();
    void cleanup();

private:
    std::shared_ptr<CudaStandIn> standIn_;
    std::shared_ptr<Device> device_;
};

}  // namespace loaderscope::test
