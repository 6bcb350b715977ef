#include "core/datasets/io/deflate_inflater.h"

#include "core/base/units.h"

#include <algorithm>
#include <fmt/format.h>
#include <zlib.h>

namespace loaderscope::inline datasets {
namespace {

constexpr int eitherWrapper = MAX_WBITS + 32;
constexpr int noWrapper = -MAX_WBITS;

}  // namespace

DeflateInflater::DeflateInflater(ReadAt input, PointHandler onPoint)
    : input_(std::move(input)), onPoint_(std::move(onPoint)), stream_(std::make_unique<z_stream>()), buffer_(32 * KiB) {
    if (inflateInit2(stream_.get(), eitherWrapper) != Z_OK) throw std::bad_alloc();
}

DeflateInflater::~DeflateInflater() {
    inflateEnd(stream_.get());
}

void DeflateInflater::expectBareStream() {
    inflateReset2(stream_.get(), noWrapper);
    isBare_ = true;
}

Result<void> DeflateInflater::resume(const InflatePoint& point, ByteSpan window, Compression compression) {
    inflateReset2(stream_.get(), noWrapper);
    trailerToSkip_ = compression == Compression::Gzip ? 8 : 4;
    fetchedBytes_ = point.inputBytes;
    noteOutput(point.outputBytes);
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

std::uint64_t DeflateInflater::consumedBytes() const {
    return fetchedBytes_ - stream_->avail_in;
}

Bytes DeflateInflater::window() const {
    Bytes window(std::size_t{1} << MAX_WBITS);
    uInt size = 0;
    inflateGetDictionary(stream_.get(), reinterpret_cast<Bytef*>(window.data()), &size);
    window.resize(size);
    return window;
}

Result<bool> DeflateInflater::refill() {
    if (stream_->avail_in != 0) return true;
    LS_ASSIGN(const std::size_t count, input_(fetchedBytes_, buffer_));
    fetchedBytes_ += count;
    stream_->next_in = reinterpret_cast<Bytef*>(buffer_.data());
    stream_->avail_in = static_cast<uInt>(count);
    return count != 0;
}

Result<bool> DeflateInflater::step(std::span<std::byte> room) {
    LS_ASSIGN(const bool hasInput, refill());
    const auto roomBytes = static_cast<uInt>(std::min(room.size(), GiB));
    stream_->next_out = reinterpret_cast<Bytef*>(room.data());
    stream_->avail_out = roomBytes;
    const int status = inflate(stream_.get(), Z_BLOCK);
    noteOutput(roomBytes - stream_->avail_out);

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
            onPoint_({consumedBytes(), position(), stream_->data_type & 7}, *this);
        return true;
    default:
        return fail(brokenStream(fmt::format("the compressed stream is damaged before byte {}: {}",
                                             formatCount(consumedBytes()),
                                             stream_->msg ? stream_->msg : "it asks for a dictionary")));
    }
}

Result<bool> DeflateInflater::startNextStream() {
    if (isBare_) return false;
    for (;; ++stream_->next_in, --stream_->avail_in) {
        LS_ASSIGN(const bool hasInput, refill());
        if (!hasInput) return false;
        // Zeros after a stream are padding, as gzip has it.
        if (trailerToSkip_ == 0 && *stream_->next_in != 0) break;
        if (trailerToSkip_ != 0) --trailerToSkip_;
    }
    inflateReset2(stream_.get(), eitherWrapper);
    return true;
}

}  // namespace loaderscope::inline datasets
