#pragma once

#include "core/base/bytes.h"
#include "core/base/result.h"

#include <functional>
#include <memory>

struct z_stream_s;

namespace loaderscope::inline datasets {

/// Reads by position; returns the count read, which is 0 only at the end.
using ReadAt = std::function<Result<std::size_t>(std::uint64_t offsetBytes, std::span<std::byte> into)>;

/// The bytes must outlive it.
ReadAt readerOf(ByteSpan bytes);

/// Deflate is a bare stream, as in a zip archive. It is never detected.
enum class Compression { None, Gzip, Zlib, Deflate };
/// From a file's first bytes.
Compression detectCompression(ByteSpan head);
/// As much as inflates from a file's first bytes, up to `limitBytes`.
Bytes inflateHead(ByteSpan head, std::size_t limitBytes);

/// Refuses a decompression bomb.
Result<void> requireLikelyInflation(std::uint64_t inputBytes, std::uint64_t outputBytes);

/// A place between two deflate blocks. Inflating can resume there, given the 32 KiB of output before it.
struct InflatePoint {
    std::uint64_t inputBytes = 0;
    std::uint64_t outputBytes = 0;
    int unusedBits = 0;  ///< Of the last input byte.
};

/// Inflates a gzip or zlib stream, or several back to back, forwards.
class Inflater {
public:
    using PointHandler = std::function<void(const InflatePoint&, const Inflater&)>;

    explicit Inflater(ReadAt input, PointHandler onPoint = {});
    Inflater(const Inflater&) = delete;
    ~Inflater();

    /// For a fresh inflater whose input is one stream of Compression::Deflate.
    void expectBareStream();
    /// For a fresh inflater. The checksum at the end of the stream is then passed over.
    Result<void> resume(const InflatePoint& point, ByteSpan window, Compression compression);
    /// Like ReadAt, at or after position(). All that inflates is returned before any error is.
    Result<std::size_t> readAt(std::uint64_t offsetBytes, std::span<std::byte> into);

    std::uint64_t position() const { return outputBytes_; }
    std::uint64_t consumedBytes() const;
    Bytes window() const;

private:
    std::size_t read(std::span<std::byte> into);
    Result<void> step();
    /// Whether there is input left.
    Result<bool> refill();
    Result<void> startNextStream();

    ReadAt input_;
    PointHandler onPoint_;
    std::unique_ptr<z_stream_s> stream_;
    Bytes buffer_;
    std::uint64_t fetchedBytes_ = 0;
    std::uint64_t outputBytes_ = 0;
    std::size_t trailerToSkip_ = 0;
    bool isBare_ = false;
    bool ended_ = false;
    std::optional<Error> failure_;
};

}  // namespace loaderscope::inline datasets
