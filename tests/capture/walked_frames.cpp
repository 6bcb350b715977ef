#include "tests/capture/walked_frames.h"

#include <alloca.h>
#include <array>
#include <cstdint>

namespace loaderscope::test {
namespace {

using Innermost = std::function<void()>;

/// Keeps the memory in its frame, and the call before it from becoming a jump. Functions that differ in `mark` are not
/// folded into one.
template <int mark = 0> void keep(const void* memory) {
    asm volatile("" : : "r"(memory), "r"(mark) : "memory");
}

template <std::size_t bytes, int mark = 0>
[[gnu::noinline]] void throughFixedFrame(std::span<const FrameKind> rest, const Innermost& innermost) {
    std::array<char, bytes> room;
    callThrough(rest, innermost);
    keep<mark>(room.data());
}

[[gnu::noinline]] void throughAlloca(std::size_t bytes, std::span<const FrameKind> rest, const Innermost& innermost) {
    const void* room = alloca(bytes);
    callThrough(rest, innermost);
    keep(room);
}

[[gnu::noinline]] void downTo(std::uintptr_t depth, const Innermost& innermost) {
    const void* room = alloca(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - depth);
    innermost();
    keep(room);
}

[[gnu::noinline]] void detourDownTo(std::uintptr_t depth, const Innermost& innermost) {
    std::array<char, 512> room;
    downTo(depth, innermost);
    keep(room.data());
}

}  // namespace

void callThrough(std::span<const FrameKind> kinds, const Innermost& innermost) {
    if (kinds.empty()) return innermost();
    const std::span<const FrameKind> rest = kinds.subspan(1);
    switch (kinds.front()) {
    case FrameKind::Twin: return throughFixedFrame<32, 1>(rest, innermost);
    case FrameKind::OtherTwin: return throughFixedFrame<32, 2>(rest, innermost);
    case FrameKind::Large: return throughFixedFrame<2000>(rest, innermost);
    case FrameKind::ShortAlloca: return throughAlloca(16, rest, innermost);
    case FrameKind::LongAlloca: return throughAlloca(64, rest, innermost);
    case FrameKind::HalfMegabyte: return throughFixedFrame<512 << 10>(rest, innermost);
    }
}

void callOverAnOldFrame(const Innermost& innermost) {
    const std::uintptr_t depth = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - 4096;
    // Both calls must be made by one instruction.
    void (*volatile next)(std::uintptr_t, const Innermost&) = detourDownTo;
    while (const auto call = next) {
        next = call == downTo ? nullptr : downTo;
        call(depth, innermost);
    }
}

}  // namespace loaderscope::test
