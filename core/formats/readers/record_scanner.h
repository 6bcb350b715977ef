#pragma once

#include "core/formats/io/inflater.h"
#include "core/formats/sample.h"

#include <stop_token>

namespace loaderscope {

/// A format whose files are records back to back: a header that gives the payload's length, the payload, a footer.
struct RecordFraming {
    std::string_view format;
    std::size_t headerBytes = 0;
    std::size_t footerBytes = 0;
    /// Fails if the header cannot be trusted, which loses the rest of the file.
    Result<std::uint64_t> (*payloadBytes)(ByteSpan header) = nullptr;
    /// Null where there is no checksum.
    Result<void> (*verify)(ByteSpan payload, ByteSpan footer) = nullptr;
    Result<std::vector<Field>> (*decode)(ByteSpan payload) = nullptr;
    std::vector<StoredRange> (*label)(ByteSpan payload) = nullptr;
};

/// Finds where records end, reading forwards only and little but their headers.
class RecordScanner {
public:
    RecordScanner(const RecordFraming& framing, ReadAt input, std::stop_token stop);

    /// Moves past the next record. False at the end of the input, or once stopped.
    Result<bool> advance();
    /// The end of the last whole record.
    std::uint64_t position() const { return position_; }

private:
    /// Short only at the end of the input.
    Result<ByteSpan> peek(std::uint64_t offsetBytes, std::size_t count);
    Result<bool> reaches(std::uint64_t endBytes);

    const RecordFraming& framing_;
    ReadAt input_;
    std::stop_token stop_;
    std::uint64_t position_ = 0;
    Bytes window_;
    std::uint64_t windowStart_ = 0;
    std::size_t readAheadBytes_;
};

}  // namespace loaderscope
