#include "tests/fuzz/fuzz_support.h"

#include <fmt/format.h>

using namespace loaderscope;

namespace {

/// Without this, hardly any changed header would get past its checksum.
void mendTarChecksums(std::span<std::byte> archive) {
    constexpr std::size_t blockBytes = 512;
    for (; archive.size() >= blockBytes; archive = archive.subspan(blockBytes)) {
        if (!asText(archive).substr(257).starts_with("ustar")) continue;
        const std::span<std::byte> checksum = archive.subspan(148, 8);
        std::ranges::fill(checksum, std::byte{' '});
        unsigned sum = 0;
        for (const std::byte byte : archive.first(blockBytes)) sum += std::to_integer<unsigned>(byte);
        std::ranges::copy(asBytes(fmt::format("{:06o}", sum)), checksum.begin());
    }
}

}  // namespace

LOADERSCOPE_FUZZ(input) {
    Bytes mended(input.begin(), input.end());
    if (!mended.empty() && mended[0] == std::byte{0}) mendTarChecksums(std::span(mended).subspan(1));
    fuzz::readAsOneOf({{"a.tar"}}, mended);
}
