#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

/// GPUs that hold memory and compute nothing, for PyTorch's real CUDA build. See docs/contributing/gpu-tests.md.
namespace stand_in {

constexpr std::size_t mebibyte = 1 << 20;

inline std::size_t setting(const char* name, std::size_t fallback) {
    const char* text = std::getenv(name);
    return text ? std::strtoull(text, nullptr, 10) : fallback;
}

inline thread_local cudaError_t lastError;
inline thread_local int currentDevice;

std::size_t capacityBytes();
/// By every process that shares the ledger.
std::size_t usedBytes(int device);
/// False if the GPU has no room.
bool charge(int device, std::size_t bytes);
void refund(int device, std::size_t bytes);

}  // namespace stand_in

/// Gives a function of this file more names. It ignores the caller's other arguments, which every Linux ABI allows.
#define ALIASES(target, ...)                                                                                           \
    asm(".irp name," #__VA_ARGS__ "\n.globl \\name\n.type \\name,@function\n.set \\name," #target "\n.endr")

#define COMMON_ANSWER(name, ...)                                                                                       \
    [[gnu::used]] static int name(__VA_ARGS__) asm(#name);                                                             \
    static int name(__VA_ARGS__)

// NOLINTBEGIN(misc-definitions-in-headers): an alias needs its target in its own file
COMMON_ANSWER(succeed, void) {
    return 0;
}
COMMON_ANSWER(giveHandle, void** handle) {
    static std::atomic<std::uintptr_t> next = 0x1000;
    *handle = reinterpret_cast<void*>(next += 16);
    return 0;
}
COMMON_ANSWER(giveOne, int* value) {
    *value = 1;
    return 0;
}
COMMON_ANSWER(giveZeroSecond, void* /*subject*/, int* value) {
    *value = 0;
    return 0;
}
// NOLINTEND(misc-definitions-in-headers)
