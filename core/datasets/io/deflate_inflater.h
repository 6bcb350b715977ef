#pragma once

#include "core/datasets/io/inflater.h"

struct z_stream_s;

namespace loaderscope::inline datasets {

/// A place between two deflate blocks. Inflating can resume there, given the 32 KiB of output before it.
struct InflatePoint {
    std::uint64_t inputBytes = 0;
    std::uint64_t outputBytes = 0;
    int unusedBits = 0;  ///< Of the last input byte.
};

/// Inflates a gzip or zlib stream, or several back to back.
class DeflateInflater final : public Inflater {
public:
    using PointHandler = std::function<void(const InflatePoint&, const DeflateInflater&)>;

    explicit DeflateInflater(ReadAt input, PointHandler onPoint = {});
    ~DeflateInflater() override;

    /// For a fresh inflater whose input is one stream of Compression::Deflate.
    void expectBareStream();
    /// For a fresh inflater. The checksum at the end of the stream is then passed over.
    Result<void> resume(const InflatePoint& point, ByteSpan window, Compression compression);

    std::uint64_t consumedBytes() const override;
    Bytes window() const;

private:
    Result<bool> step(std::span<std::byte> room) override;
    /// Whether there is input left.
    Result<bool> refill();
    Result<bool> startNextStream();

    ReadAt input_;
    PointHandler onPoint_;
    std::unique_ptr<z_stream_s> stream_;
    Bytes buffer_;
    std::uint64_t fetchedBytes_ = 0;
    std::size_t trailerToSkip_ = 0;
    bool isBare_ = false;
};

}  // namespace loaderscope::inline datasets
