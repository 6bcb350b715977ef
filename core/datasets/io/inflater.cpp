#include "core/datasets/io/inflater.h"

#include "core/datasets/input_limits.h"
#include "core/datasets/io/deflate_inflater.h"
#include "core/datasets/io/listing.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
ReadAt readerOf(ByteSpan bytes) {
    return [bytes](std::uint64_t offsetBytes, std::span<std::byte> into) {
        const ByteSpan rest = bytes.subspan(std::min(offsetBytes, bytes.size()));
        const std::size_t count = std::min(into.size(), rest.size());
        std::ranges::copy(rest.first(count), into.begin());
        return count;
    };
}

Result<void> requireLikelyInflation(std::uint64_t inputBytes, std::uint64_t outputBytes) {
    if (outputBytes <= GiB || outputBytes / limits::inflationRatio <= inputBytes) return {};
    return fail({.cause = fmt::format("the data inflates to over 1 GiB and over {} times its size, which is the limit",
                                      limits::inflationRatio),
                 .fix = "if it is real data, decompress it and open that",
                 .kind = ErrorKind::Unsupported});
}

Compression detectSignedCompression(ByteSpan head) {
    const std::string_view start = asText(head);
    if (start.starts_with("\x1F\x8B\x08")) return Compression::Gzip;
    // The second is a frame to be skipped, with which pzstd starts a file.
    return start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18") ? Compression::Zstd
                                                                                          : Compression::None;
}

std::string_view withoutCompressionEnding(std::string_view name) {
    return hasExtension(name, {".gz", ".zst", ".zstd"}) ? name.substr(0, name.rfind('.')) : name;
}

Compression detectCompression(ByteSpan head) {
    if (const Compression found = detectSignedCompression(head); found != Compression::None) return found;
    if (head.size() < 2) return Compression::None;
    const int header = std::to_integer<int>(head[0]) << 8 | std::to_integer<int>(head[1]);
    // One pair of bytes in a few hundred looks like a zlib header, so something must inflate too.
    const bool isZlib = (header & 0x8F00) == 0x0800 && header % 31 == 0 && !inflateHead(head, 1).empty();
    return isZlib ? Compression::Zlib : Compression::None;
}

Bytes inflateHead(ByteSpan head, std::size_t limitBytes) {
    const std::unique_ptr<Inflater> inflater = detectSignedCompression(head) == Compression::Zstd
                                                   ? makeZstdInflater(readerOf(head))
                                                   : std::make_unique<DeflateInflater>(readerOf(head));
    Bytes inflated(limitBytes);
    inflated.resize(inflater->readAt(0, inflated).value_or(0));
    return inflated;
}

Result<std::size_t> Inflater::readAt(std::uint64_t offsetBytes, std::span<std::byte> into) {
    Bytes skipped(std::min(offsetBytes - outputBytes_, 64 * KiB));
    while (outputBytes_ < offsetBytes && !ended_)
        read(std::span(skipped).first(std::min(skipped.size(), offsetBytes - outputBytes_)));
    const std::size_t count = read(into);
    if (count == 0 && failure_) return fail(*failure_);
    return count;
}

std::size_t Inflater::read(std::span<std::byte> into) {
    const std::uint64_t start = outputBytes_;
    while (outputBytes_ - start < into.size() && !ended_) {
        const Result<bool> hasMore = requireLikelyInflation(consumedBytes(), outputBytes_).and_then([&] {
            return step(into.subspan(outputBytes_ - start));
        });
        if (!hasMore) failure_ = hasMore.error();
        ended_ = !hasMore.value_or(false);
    }
    return outputBytes_ - start;
}

Result<bool> PiecewiseInflater::step(std::span<std::byte> room) {
    if (given_ == piece_.size()) {
        given_ = 0;
        return produce(piece_);
    }
    const std::size_t count = std::min(room.size(), piece_.size() - given_);
    std::memcpy(room.data(), piece_.data() + given_, count);
    given_ += count;
    noteOutput(count);
    return true;
}

Error Inflater::brokenStream(std::string cause) {
    return {.cause = std::move(cause), .fix = "download or write this file again", .kind = ErrorKind::Damaged};
}

}  // namespace loaderscope::inline datasets
