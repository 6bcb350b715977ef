#pragma once

#include "core/engine/device/gpu_monitor.h"

#include <functional>
#include <mutex>
#include <thread>

namespace loaderscope::inline engine {

using GpuReadings = Result<std::vector<GpuReading>>;

/// Polls the real GPUs on a thread of its own, since a call into the driver can take long.
class GpuWatcher {
public:
    /// `onReading` is called on that thread, twice a second where there is a driver.
    explicit GpuWatcher(std::function<void(std::shared_ptr<const GpuReadings>)> onReading);

private:
    std::jthread thread_;
};

}  // namespace loaderscope::inline engine
