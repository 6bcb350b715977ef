#include "core/engine/device/device.h"

namespace loaderscope::inline engine {

bool isCudaBuiltIn() {
    return false;
}

Result<std::shared_ptr<Device>> openCudaDevice(int /*index*/) {
    return fail({.cause = "no CUDA GPU can be used: this build has no CUDA support",
                 .fix = "build again with the CUDA toolkit's nvcc on PATH, or choose the device simulated or cpu",
                 .kind = ErrorKind::Unsupported});
}

}  // namespace loaderscope::inline engine
