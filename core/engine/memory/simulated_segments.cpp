#include "core/engine/memory/simulated_segments.h"

#include <algorithm>
#include <utility>

namespace loaderscope::inline engine {

SimulatedSegments::SimulatedSegments(std::optional<std::uint64_t> capacityBytes) {
    setCapacity(capacityBytes);
}

void SimulatedSegments::setCapacity(std::optional<std::uint64_t> capacityBytes) {
    constexpr std::uint64_t beyondAnyDevice = std::uint64_t{1} << 46;
    capacityBytes_ = std::min(capacityBytes.value_or(beyondAnyDevice), beyondAnyDevice);
}

Result<void> SimulatedSegments::mapPages(std::uint64_t bytes) {
    if (bytes > capacityBytes_ || usedBytes_ > capacityBytes_ - bytes)
        return fail({.cause = "the device is full", .kind = ErrorKind::OutOfMemory});
    usedBytes_ += bytes;
    return {};
}

Result<std::uint64_t> SimulatedSegments::map(const SegmentRequest& request) {
    if (nextAddress_ >= std::uint64_t{1} << 62)
        return fail({.cause = "no address is left", .kind = ErrorKind::OutOfMemory});
    LS_TRY(mapPages(request.bytes));
    bytesAt_[nextAddress_] = request.bytes;
    return std::exchange(nextAddress_, nextAddress_ + request.bytes);
}

void SimulatedSegments::unmap(std::uint64_t address) {
    usedBytes_ -= bytesAt_.extract(address).mapped();
}

}  // namespace loaderscope::inline engine
