#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace loaderscope::inline base {

static_assert(std::endian::native == std::endian::little, "stored numbers are copied without swapping");

using Bytes = std::vector<std::byte>;
using ByteSpan = std::span<const std::byte>;

inline ByteSpan asBytes(std::string_view text) {
    return std::as_bytes(std::span(text));
}

inline std::string_view asText(ByteSpan bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Reads a little-endian value from an address of any alignment.
template <class T> T loadUnaligned(const std::byte* source) {
    T value;
    std::memcpy(static_cast<void*>(&value), source, sizeof value);
    return value;
}

}  // namespace loaderscope::inline base
