#pragma once

#include "core/engine/memory/block_cache.h"

#include <cstdint>
#include <optional>
#include <unordered_map>

namespace loaderscope::inline engine {

/// A device that exists only as a count of bytes. Its addresses rise, which breaks ties between free blocks as real
/// runs do.
class SimulatedSegments : public SegmentProvider {
public:
    explicit SimulatedSegments(std::optional<std::uint64_t> capacityBytes = {});

    Result<std::uint64_t> map(const SegmentRequest& request) override;
    void unmap(std::uint64_t address) override;
    Result<void> mapPages(std::uint64_t bytes) override;
    void unmapPages(std::uint64_t bytes) override { usedBytes_ -= bytes; }

    /// It may be less than what is in use.
    void setCapacity(std::optional<std::uint64_t> capacityBytes);

private:
    std::uint64_t capacityBytes_ = 0;
    std::uint64_t usedBytes_ = 0;
    std::uint64_t nextAddress_ = 1 << 21;
    std::unordered_map<std::uint64_t, std::uint64_t> bytesAt_;
};

}  // namespace loaderscope::inline engine
