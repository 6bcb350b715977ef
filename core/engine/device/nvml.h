#pragma once

#include <cstddef>
#include <cstdint>

/// The part of NVML's binary interface that the monitor uses. NVIDIA's own header comes with neither the driver nor a
/// minimal toolkit.
namespace loaderscope::inline engine::nvml {

enum class Status : int {
    Success = 0,
    NotSupported = 3,
    NoPermission = 4,
    InsufficientSize = 7,
    DriverNotLoaded = 9,
    FunctionNotFound = 13,
    GpuLost = 15,
    DriverMismatch = 18,
    WrongStructVersion = 25,
};

using Gpu = struct OpaqueGpu*;

/// Its `used` includes what the driver reserves.
struct MemoryV1 {
    std::uint64_t total, free, used;
};

struct MemoryV2 {
    std::uint32_t version = 0x02000028;
    std::uint64_t total, reserved, free, used;
};

struct Utilization {
    std::uint32_t gpuPercent, memoryPercent;
};

/// The start of an entry in a list of processes.
struct Process {
    std::uint32_t pid;
    std::uint64_t usedBytes;
};

/// Of a whole entry: the usual size, that of drivers 535.43 to 535.86, and that of the first version of the call.
inline constexpr std::size_t processEntrySizes[] = {24, 32, 16};

inline constexpr std::uint64_t unknownBytes = ~std::uint64_t{0};

static_assert(sizeof(MemoryV1) == 24 && sizeof(MemoryV2) == 40 && sizeof(Process) == 16);

}  // namespace loaderscope::inline engine::nvml
