#include "core/base/units.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/inflater.h"

#include <bit>
#include <fmt/format.h>
#include <zstd.h>
#include <zstd_errors.h>

namespace loaderscope::inline datasets {
namespace {

class ZstdInflater final : public PiecewiseInflater {
public:
    explicit ZstdInflater(ReadAt input) : input_(std::move(input)) {
        if (!context_) throw std::bad_alloc();
        ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, std::countr_zero(limits::zstdWindowBytes));
    }

    std::uint64_t consumedBytes() const override { return consumedBytes_; }
    std::uint64_t memoryBytes() const override { return ZSTD_sizeof_DCtx(context_.get()) + 2 * ZSTD_BLOCKSIZE_MAX; }

private:
    /// A call that fails loses what it has written. So zstd gets only the input that it asks for, and always the same
    /// room. Every reader of a damaged stream then gets equally far, and a bad checksum comes after the data.
    Result<bool> produce(Bytes& piece) override {
        stored_.resize(std::min<std::size_t>(wantedBytes_, ZSTD_BLOCKSIZE_MAX + 3));
        LS_ASSIGN(const std::size_t count, input_(consumedBytes_, stored_));
        if (count == 0 && isBetweenFrames_) return false;
        piece.resize(ZSTD_BLOCKSIZE_MAX);
        ZSTD_inBuffer input{stored_.data(), count, 0};
        ZSTD_outBuffer output{piece.data(), piece.size(), 0};
        const std::size_t wanted = ZSTD_decompressStream(context_.get(), &output, &input);
        if (ZSTD_isError(wanted)) return fail(errorOf(wanted));
        piece.resize(output.pos);
        consumedBytes_ += input.pos;
        isBetweenFrames_ = wanted == 0;
        wantedBytes_ = isBetweenFrames_ ? leastHeaderBytes : wanted;
        if (count == 0 && piece.empty() && !isBetweenFrames_)
            return fail(brokenStream("the compressed stream is cut short"));
        return true;
    }

    Error errorOf(std::size_t status) const {
        if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
        if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
            return {.cause = fmt::format("the zstd stream needs a window of over {}, which is the limit",
                                         formatBytes(limits::zstdWindowBytes)),
                    .fix = "decompress it with `zstd -d --long=31`, and open that",
                    .kind = ErrorKind::Unsupported};
        }
        return brokenStream(fmt::format("the compressed stream is damaged before byte {}: {}",
                                        formatCount(consumedBytes_ + stored_.size()), ZSTD_getErrorName(status)));
    }

    ReadAt input_;
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
    static constexpr std::size_t leastHeaderBytes = 5;
    Bytes stored_;
    std::size_t wantedBytes_ = leastHeaderBytes;
    std::uint64_t consumedBytes_ = 0;
    bool isBetweenFrames_ = false;
};

}  // namespace

std::unique_ptr<Inflater> makeZstdInflater(ReadAt input) {
    return std::make_unique<ZstdInflater>(std::move(input));
}

}  // namespace loaderscope::inline datasets
