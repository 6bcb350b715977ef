#pragma once

#include "core/base/result.h"

#include <memory>
#include <vector>

namespace loaderscope::inline engine {

// Whatever the driver does not tell is left empty, and is never 0.

struct GpuProcess {
    std::uint32_t pid = 0;
    std::optional<std::string> name;
    std::optional<std::uint64_t> usedBytes;
};

struct GpuReading {
    std::uint32_t index = 0;  ///< NVML's, which need not be CUDA's: match GPUs by UUID.
    std::optional<std::string> name;
    std::optional<std::string> uuid;
    std::optional<std::uint64_t> totalBytes;
    std::optional<std::uint64_t> usedBytes;
    std::optional<std::uint64_t> freeBytes;
    std::optional<double> utilisation;  ///< From 0 to 1: the share of recent time in which any kernel ran.
    std::optional<std::vector<GpuProcess>> processes;  ///< Those that compute on it.
    std::optional<std::string> problem;                ///< Why the GPU cannot be reached, or its memory is unknown.
};

/// Watches the machine's real GPUs through NVML, which comes with the driver. It never starts CUDA.
class GpuMonitor {
public:
    /// $LOADERSCOPE_NVML_LIBRARY, or else the driver's libnvidia-ml.so.1.
    static std::string defaultLibrary();

    /// Loads nothing until the first read().
    explicit GpuMonitor(std::string library = defaultLibrary());
    ~GpuMonitor();

    /// Every GPU, or the reason why there is no NVML, which is then tried again by the next call. It blocks on the
    /// driver, so keep it off the GUI thread. One thread at a time may call it.
    Result<std::vector<GpuReading>> read();

private:
    class Session;

    std::string library_;
    std::unique_ptr<Session> session_;
};

}  // namespace loaderscope::inline engine
