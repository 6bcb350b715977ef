#include "core/base/checksum.h"

#include <array>

namespace loaderscope {
namespace {

constexpr std::array<std::uint32_t, 256> crcOfEachByte = [] {
    constexpr std::uint32_t reversedPolynomial = 0x82F63B78;
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
        std::uint32_t crc = byte;
        for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) != 0 ? reversedPolynomial : 0);
        table[byte] = crc;
    }
    return table;
}();

}  // namespace

std::uint32_t crc32c(ByteSpan bytes) {
    std::uint32_t crc = ~0U;
    for (const std::byte byte : bytes)
        crc = (crc >> 8U) ^ crcOfEachByte[(crc ^ std::to_integer<std::uint32_t>(byte)) & 0xFFU];
    return ~crc;
}

}  // namespace loaderscope
