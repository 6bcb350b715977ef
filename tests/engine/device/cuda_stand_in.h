#pragma once

#include "core/engine/device/device.h"

#include <map>
#include <mutex>

namespace loaderscope::test {

/// While one lives, it answers the CUDA runtime's calls with a simulated GPU. That runs the CUDA device's own code,
/// but proves nothing about a real driver. The host faults if it touches the device memory handed out.
struct CudaStandIn {
    /// The second of two, so that a thread which forgets to select it shows.
    static constexpr int gpuIndex = 1;

    explicit CudaStandIn(std::uint64_t capacityBytes);
    CudaStandIn(const CudaStandIn&) = delete;
    CudaStandIn& operator=(const CudaStandIn&) = delete;
    ~CudaStandIn();

    std::shared_ptr<Device> gpu;
    std::mutex mutex;
    /// By the value that the caller was given.
    std::map<void*, std::shared_ptr<void>> liveResources;
    int created = 0;
    /// Calls with another GPU selected, unknown handles, and streams that block on stream 0.
    int misuses = 0;
    /// The call of this name returns `failure`, a cudaError_t.
    std::string failingCall;
    int failure = 0;
};

}  // namespace loaderscope::test
