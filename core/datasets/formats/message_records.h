#pragma once

#include "core/datasets/formats/record_scanner.h"

namespace loaderscope::inline datasets {

/// What TFRecord and OFRecord differ in. Both start a record with 8 bytes of length; all other framing is checksums.
struct MessageKind {
    std::string_view format;
    RecordFraming framing;
    Result<void> (*verify)(ByteSpan message, ByteSpan footer) = nullptr;  ///< Null where there is no checksum.
    Result<std::vector<Field>> (*decode)(ByteSpan message) = nullptr;
    std::vector<StoredRange> (*label)(ByteSpan message) = nullptr;
};

/// Records that each frame one protobuf message.
class MessageRecords final : public RecordLayout {
public:
    constexpr explicit MessageRecords(const MessageKind& kind) : kind_(kind) {}

    std::string_view format() const override { return kind_.format; }
    bool startsFile(ByteSpan head) const override { return startsWithRecord(kind_.framing, head); }
    Result<void> scan(const ReadAt& input, const RecordSink& sink, const std::stop_token& stop) const override {
        return scanRecords(kind_.framing, input, sink, stop);
    }
    Result<void> verify(ByteSpan record) const override;
    std::optional<std::uint64_t> countSound(const File& file, std::uint64_t fileBytes,
                                            const std::function<bool(std::uint64_t)>& passed) const override;
    Result<std::vector<Field>> decode(ByteSpan record) const override;
    std::vector<StoredRange> label(ByteSpan record) const override;

private:
    ByteSpan messageOf(ByteSpan record) const;

    MessageKind kind_;
};

}  // namespace loaderscope::inline datasets
