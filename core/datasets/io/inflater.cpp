#include "core/datasets/io/inflater.h"

#include "core/datasets/input_limits.h"

#include <algorithm>
#include <fmt/format.h>
#include <zlib.h>

namespace loaderscope::inline datasets {
namespace {

constexpr int eitherWrapper = MAX_WBITS + 32;
constexpr int noWrapper = -MAX_WBITS;

Error brokenStream(std::string cause) {
    return {.cause = std::move(cause), .fix = "download or write this file again", .kind = ErrorKind::Damaged};
}

}  // namespace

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

Compression detectCompression(ByteSpan head) {
    if (asText(head).starts_with("\x1F\x8B\x08")) return Compression::Gzip;
    if (head.size() < 2) return Compression::None;
    const int header = std::to_integer<int>(head[0]) << 8 | std::to_integer<int>(head[1]);
    // One pair of bytes in a few hundred looks like a zlib header, so something must inflate too.
    const bool isZlib = (header & 0x8F00) == 0x0800 && header % 31 == 0 && !inflateHead(head, 1).empty();
    return isZlib ? Compression::Zlib : Compression::None;
}

Bytes inflateHead(ByteSpan head, std::size_t limitBytes) {
    Inflater inflater(readerOf(head));
    Bytes inflated(limitBytes);
    inflated.resize(inflater.readAt(0, inflated).value_or(0));
    return inflated;
}

Inflater::Inflater(ReadAt input, PointHandler onPoint)
    : input_(std::move(input)), onPoint_(std::move(onPoint)), stream_(std::make_unique<z_stream>()), buffer_(32 * KiB) {
    if (inflateInit2(stream_.get(), eitherWrapper) != Z_OK) throw std::bad_alloc();
}

Inflater::~Inflater() {
    inflateEnd(stream_.get());
}

void Inflater::expectBareStream() {
    inflateReset2(stream_.get(), noWrapper);
    isBare_ = true;
}

Result<void> Inflater::resume(const InflatePoint& point, ByteSpan window, Compression compression) {
    inflateReset2(stream_.get(), noWrapper);
    trailerToSkip_ = compression == Compression::Gzip ? 8 : 4;
    fetchedBytes_ = point.inputBytes;
    outputBytes_ = point.outputBytes;
    if (point.unusedBits != 0) {
        std::byte shared{};
        LS_TRY(input_(point.inputBytes - 1, {&shared, 1}));
        inflatePrime(stream_.get(), point.unusedBits, std::to_integer<int>(shared) >> (8 - point.unusedBits));
    }
    const auto* dictionary = reinterpret_cast<const Bytef*>(window.data());
    if (inflateSetDictionary(stream_.get(), dictionary, static_cast<uInt>(window.size())) != Z_OK)
        throw std::bad_alloc();
    return {};
}

std::uint64_t Inflater::consumedBytes() const {
    return fetchedBytes_ - stream_->avail_in;
}

Bytes Inflater::window() const {
    Bytes window(std::size_t{1} << MAX_WBITS);
    uInt size = 0;
    inflateGetDictionary(stream_.get(), reinterpret_cast<Bytef*>(window.data()), &size);
    window.resize(size);
    return window;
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
    stream_->next_out = reinterpret_cast<Bytef*>(into.data());
    stream_->avail_out = static_cast<uInt>(std::min(into.size(), GiB));
    while (stream_->avail_out != 0 && !ended_) {
        if (auto stepped = step(); !stepped) {
            failure_ = std::move(stepped.error());
            ended_ = true;
        }
    }
    return outputBytes_ - start;
}

Result<bool> Inflater::refill() {
    if (stream_->avail_in != 0) return true;
    LS_ASSIGN(const std::size_t count, input_(fetchedBytes_, buffer_));
    fetchedBytes_ += count;
    stream_->next_in = reinterpret_cast<Bytef*>(buffer_.data());
    stream_->avail_in = static_cast<uInt>(count);
    return count != 0;
}

Result<void> Inflater::step() {
    LS_TRY(requireLikelyInflation(consumedBytes(), outputBytes_));
    LS_ASSIGN(const bool hasInput, refill());
    const uInt room = stream_->avail_out;
    const int status = inflate(stream_.get(), Z_BLOCK);
    outputBytes_ += room - stream_->avail_out;

    constexpr int inLastBlock = 64;
    constexpr int betweenBlocks = 128;
    const bool atBlockEnd = (stream_->data_type & betweenBlocks) != 0;
    switch (status) {
    case Z_STREAM_END: return startNextStream();
    case Z_MEM_ERROR: throw std::bad_alloc();
    case Z_BUF_ERROR:
        // Stopping at the end of a block whose last bits zlib already held counts as no progress too.
        if (!hasInput && !atBlockEnd) return fail(brokenStream("the compressed stream is cut short"));
        [[fallthrough]];
    case Z_OK:
        if (onPoint_ && atBlockEnd && (stream_->data_type & inLastBlock) == 0)
            onPoint_({consumedBytes(), outputBytes_, stream_->data_type & 7}, *this);
        return {};
    default:
        return fail(brokenStream(fmt::format("the compressed stream is damaged before byte {}: {}",
                                             formatCount(consumedBytes()),
                                             stream_->msg ? stream_->msg : "it asks for a dictionary")));
    }
}

Result<void> Inflater::startNextStream() {
    if (isBare_) {
        ended_ = true;
        return {};
    }
    for (;; ++stream_->next_in, --stream_->avail_in) {
        LS_ASSIGN(const bool hasInput, refill());
        ended_ = !hasInput;
        // Zeros after a stream are padding, as gzip has it.
        if (ended_ || (trailerToSkip_ == 0 && *stream_->next_in != 0)) break;
        if (trailerToSkip_ != 0) --trailerToSkip_;
    }
    inflateReset2(stream_.get(), eitherWrapper);
    return {};
}

}  // namespace loaderscope::inline datasets
