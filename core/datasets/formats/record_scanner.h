#pragma once

#include "core/datasets/formats/record_shard.h"

namespace loaderscope::inline datasets {

/// Records that are a header that gives the payload's length, the payload, and a footer.
struct RecordFraming {
    std::size_t headerBytes = 0;
    std::size_t footerBytes = 0;
    bool isLengthChecked = false;
    /// Fails if the header cannot be trusted, which loses the rest of the file.
    Result<std::uint64_t> (*payloadBytes)(ByteSpan header) = nullptr;
    /// Null where records are never split into pieces, each with a header.
    bool (*isLastPiece)(ByteSpan header) = nullptr;
};

/// RecordLayout::scan() for such records. It reads little but their headers.
Result<void> scanRecords(const RecordFraming& framing, const ReadAt& input, const RecordSink& sink,
                         const std::stop_token& stop);

/// Whether the bytes start with a header that the framing accepts.
bool startsWithRecord(const RecordFraming& framing, ByteSpan head);

}  // namespace loaderscope::inline datasets
