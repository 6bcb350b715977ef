#include "core/datasets/formats/record_scanner.h"

#include "core/datasets/input_limits.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

constexpr std::size_t shortReadAhead = KiB;
constexpr std::size_t longReadAhead = 256 * KiB;
/// Above this, a read for each header costs less than reading the payloads too.
constexpr std::uint64_t largeRecordBytes = 8 * KiB;

Error cutRecord(std::string cause) {
    return {.cause = std::move(cause),
            .fix = "download or write this file again; the records before this one still read",
            .kind = ErrorKind::Damaged};
}

class RecordScanner {
public:
    RecordScanner(const RecordFraming& framing, const ReadAt& input, const std::stop_token& stop)
        : framing_(framing), input_(input), stop_(stop) {}

    /// Moves past the next piece of a record. False at the end of the input, or once stopped.
    Result<bool> advance();
    std::uint64_t position() const { return position_; }
    bool isBetweenRecords() const { return isBetweenRecords_; }

private:
    /// Short only at the end of the input.
    Result<ByteSpan> peek(std::uint64_t offsetBytes, std::size_t count);
    Result<bool> reaches(std::uint64_t endBytes);

    const RecordFraming& framing_;
    const ReadAt& input_;
    const std::stop_token& stop_;
    std::uint64_t position_ = 0;
    bool isBetweenRecords_ = true;
    Bytes window_;
    std::uint64_t windowStart_ = 0;
    std::size_t readAheadBytes_ = shortReadAhead;
};

Result<ByteSpan> RecordScanner::peek(std::uint64_t offsetBytes, std::size_t count) {
    if (offsetBytes + count > windowStart_ + window_.size()) {
        const auto passed = static_cast<std::ptrdiff_t>(std::min(offsetBytes - windowStart_, window_.size()));
        window_.erase(window_.begin(), window_.begin() + passed);
        windowStart_ = offsetBytes;
        while (window_.size() < count) {
            const std::size_t held = window_.size();
            window_.resize(held + readAheadBytes_);
            LS_ASSIGN(const std::size_t added, input_(windowStart_ + held, std::span(window_).subspan(held)));
            window_.resize(held + added);
            if (added == 0) return ByteSpan(window_);
        }
    }
    return ByteSpan(window_).subspan(offsetBytes - windowStart_, count);
}

Result<bool> RecordScanner::reaches(std::uint64_t endBytes) {
    // In strides, because passing over compressed data takes time, in which the scan may be stopped.
    for (std::uint64_t reached = position_; reached < endBytes && !stop_.stop_requested();) {
        reached = std::min(reached + 64 * MiB, endBytes);
        LS_ASSIGN(const ByteSpan last, peek(reached - 1, 1));
        if (last.empty()) return false;
    }
    return true;
}

Result<bool> RecordScanner::advance() {
    LS_ASSIGN(const ByteSpan header, peek(position_, framing_.headerBytes));
    if (header.empty() && isBetweenRecords_) return false;
    if (header.size() < framing_.headerBytes) return fail(cutRecord("the file is cut short inside a record's header"));
    LS_ASSIGN(const std::uint64_t payloadBytes, framing_.payloadBytes(header));
    isBetweenRecords_ = !framing_.isLastPiece || framing_.isLastPiece(header);

    constexpr std::uint64_t pastAnyFile = std::uint64_t{1} << 62;
    const std::uint64_t end =
        position_ + framing_.headerBytes + std::min(payloadBytes, pastAnyFile) + framing_.footerBytes;
    readAheadBytes_ = payloadBytes > largeRecordBytes ? shortReadAhead : longReadAhead;
    LS_ASSIGN(const bool isWhole, reaches(end));
    if (stop_.stop_requested()) return false;
    if (!isWhole) {
        return fail(cutRecord(fmt::format("the file ends inside a record that declares {}: it is cut short{}",
                                          formatCount(payloadBytes, "byte"),
                                          framing_.isLengthChecked ? "" : ", or that length is damaged")));
    }
    position_ = end;
    return true;
}

}  // namespace

Result<void> scanRecords(const RecordFraming& framing, const ReadAt& input, const RecordSink& sink,
                         const std::stop_token& stop) {
    for (RecordScanner scanner(framing, input, stop);;) {
        LS_ASSIGN(const bool hasMore, scanner.advance());
        if (!hasMore || (scanner.isBetweenRecords() && !sink(scanner.position()))) return {};
    }
}

bool startsWithRecord(const RecordFraming& framing, ByteSpan head) {
    if (head.size() < framing.headerBytes) return false;
    const auto payloadBytes = framing.payloadBytes(head.first(framing.headerBytes));
    // Without a checksum, a believable length is all there is to go by.
    return payloadBytes && (framing.isLengthChecked || *payloadBytes <= limits::sampleBytes);
}

}  // namespace loaderscope::inline datasets
