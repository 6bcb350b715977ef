#pragma once

#include "core/base/result.h"
#include "core/base/units.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace loaderscope::inline engine {

/// The options of PYTORCH_ALLOC_CONF that decide where blocks lie, and the rules of size that follow from them.
struct AllocatorSettings {
    static constexpr std::uint64_t minBlockBytes = 512;
    static constexpr std::uint64_t maxSmallBytes = 1 * MiB;
    static constexpr std::uint64_t smallSegmentBytes = 2 * MiB;

    /// Takes the variable's text. PyTorch's other options are accepted, and have no effect. One that is not known is
    /// refused, since it may be misspelt.
    static Result<AllocatorSettings> parse(std::string_view text);
    /// After a running PyTorch has taken that text, which may have options of any release. As there, only
    /// expandable_segments keeps its value if it is left out.
    AllocatorSettings changedBy(std::string_view text) const;
    /// Empty for the defaults.
    std::string text() const;

    /// What a request is rounded to before a block is looked for.
    std::uint64_t roundedSize(std::uint64_t bytes) const;
    /// The fixed segment that a request gets when no free block fits.
    std::uint64_t segmentSize(std::uint64_t bytes) const;
    /// The block that a rounded request gets from a free one of `gapBytes`: only its front, or all of it.
    std::uint64_t blockSize(std::uint64_t roundedBytes, std::uint64_t gapBytes) const;

    /// Of a segment, or of pages that are mapped at once. Only the small pool has these sizes.
    bool isOfSmallPool(std::uint64_t bytes, bool isExpandable) const {
        return isExpandable ? bytes % largeSegmentBytes != 0 : bytes == smallSegmentBytes;
    }

    bool operator==(const AllocatorSettings&) const = default;

    std::optional<std::uint64_t> maxSplitBytes;
    std::uint64_t maxNonSplitRoundingBytes = 20 * MiB;
    std::uint64_t largeSegmentBytes = 20 * MiB;
    /// Steps between powers of two: for sizes under 2 MiB, then under 4 MiB, and so on. 0 and 1 mean none.
    std::array<std::uint32_t, 16> divisions{};
    bool expandable = false;
};

/// "expandable_segments:True", or "default settings"
std::string describeSettings(const AllocatorSettings& settings);

constexpr std::uint64_t roundUpTo(std::uint64_t bytes, std::uint64_t step) {
    return (bytes + step - 1) / step * step;
}

}  // namespace loaderscope::inline engine
