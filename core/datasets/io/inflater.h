#pragma once

#include "core/base/bytes.h"
#include "core/base/result.h"

#include <functional>
#include <memory>

namespace loaderscope::inline datasets {

/// Reads by position; returns the count read, which is 0 only at the end.
using ReadAt = std::function<Result<std::size_t>(std::uint64_t offsetBytes, std::span<std::byte> into)>;
/// The bytes must outlive it.
ReadAt readerOf(ByteSpan bytes);

/// Deflate is a bare stream, as in a zip archive. It is never detected.
enum class Compression { None, Gzip, Zlib, Deflate, Zstd };

/// From a file's first bytes.
Compression detectCompression(ByteSpan head);
/// Likewise, but not zlib, whose header plain text and other formats can start with.
Compression detectSignedCompression(ByteSpan head);

/// "a.csv" for "a.csv.gz" and "a.csv.zst".
std::string_view withoutCompressionEnding(std::string_view name);

/// As much as inflates from a file's first bytes, up to `limitBytes`.
Bytes inflateHead(ByteSpan head, std::size_t limitBytes);

/// Refuses a decompression bomb.
Result<void> requireLikelyInflation(std::uint64_t inputBytes, std::uint64_t outputBytes);

/// Turns a stream of stored bytes into the data that they stand for, forwards.
class Inflater {
public:
    Inflater() = default;
    Inflater(const Inflater&) = delete;
    virtual ~Inflater() = default;

    /// Like ReadAt, at or after position(). All that inflates is returned before any error is.
    Result<std::size_t> readAt(std::uint64_t offsetBytes, std::span<std::byte> into);

    std::uint64_t position() const { return outputBytes_; }
    virtual std::uint64_t consumedBytes() const = 0;
    /// Roughly what it holds.
    virtual std::uint64_t memoryBytes() const { return std::uint64_t{128} << 10; }

protected:
    /// Writes to the front of `room`, which is not empty, and passes that with noteOutput(). False at the end.
    virtual Result<bool> step(std::span<std::byte> room) = 0;
    void noteOutput(std::uint64_t bytes) { outputBytes_ += bytes; }
    static Error brokenStream(std::string cause);

private:
    std::size_t read(std::span<std::byte> into);

    std::uint64_t outputBytes_ = 0;
    bool ended_ = false;
    std::optional<Error> failure_;
};

/// One whose library writes pieces of a size of its own, whatever room the reader has.
class PiecewiseInflater : public Inflater {
protected:
    /// Replaces the piece with the next, which may be empty. False at the end.
    virtual Result<bool> produce(Bytes& piece) = 0;

private:
    Result<bool> step(std::span<std::byte> room) final;

    Bytes piece_;
    std::size_t given_ = 0;
};

/// Of one frame, or several back to back.
std::unique_ptr<Inflater> makeZstdInflater(ReadAt input);

/// Gives text of that encoding, as iconv names it, in UTF-8. `input` is read only forwards.
Result<std::unique_ptr<Inflater>> makeTranscoder(ReadAt input, const std::string& encoding);

}  // namespace loaderscope::inline datasets
