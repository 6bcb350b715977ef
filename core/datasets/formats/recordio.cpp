#include "core/datasets/formats/record_scanner.h"
#include "core/datasets/input_limits.h"

#include <fmt/format.h>

// MXNet's RecordIO. A writer splits a record into pieces at each copy of the magic number that it holds.

namespace loaderscope::inline datasets {
namespace {

constexpr std::string_view recordIoMagic = "\x0A\x23\xD7\xCE";
constexpr std::size_t pieceHeaderBytes = 8;
/// A count of labels, a label, an id and an unused id.
constexpr std::size_t imageHeaderBytes = 24;
constexpr std::size_t imageIdOffset = 8;

enum class PieceFlag : std::uint32_t { Whole, First, Middle, Last };

struct PieceHeader {
    PieceFlag flag;
    std::uint32_t sizeBytes;

    explicit PieceHeader(ByteSpan header)
        : flag(PieceFlag{loadUnaligned<std::uint32_t>(&header[4]) >> 29}),
          sizeBytes(loadUnaligned<std::uint32_t>(&header[4]) & 0x1FFFFFFF) {}
    std::uint64_t paddedBytes() const { return (sizeBytes + 3) & ~3U; }
    bool isFirst() const { return flag == PieceFlag::Whole || flag == PieceFlag::First; }
    bool isLast() const { return flag == PieceFlag::Whole || flag == PieceFlag::Last; }
};

Result<std::uint64_t> paddedPieceBytes(ByteSpan header) {
    if (asText(header).starts_with(recordIoMagic) && PieceHeader(header).flag <= PieceFlag::Last)
        return PieceHeader(header).paddedBytes();
    return fail({.cause = "a record does not start with RecordIO's marker, so the rest of the file cannot be read",
                 .fix = "download or write this file again; the records before this one still read",
                 .kind = ErrorKind::Damaged});
}

constexpr RecordFraming recordIoFraming{.headerBytes = pieceHeaderBytes,
                                        .payloadBytes = paddedPieceBytes,
                                        .isLastPiece = [](ByteSpan header) { return PieceHeader(header).isLast(); }};

tl::unexpected<Error> badRecordIoRecord(std::string cause) {
    return fail({.cause = std::move(cause),
                 .fix = "write this file again, or leave this sample out",
                 .kind = ErrorKind::Damaged});
}

Result<std::vector<ByteSpan>> piecesOf(ByteSpan record) {
    std::vector<ByteSpan> pieces;
    while (!record.empty()) {
        if (record.size() < pieceHeaderBytes || !paddedPieceBytes(record)) return fail(recordHasChanged());
        const PieceHeader header(record);
        record = record.subspan(pieceHeaderBytes);
        if (header.paddedBytes() > record.size() || header.isLast() != (header.paddedBytes() == record.size()))
            return fail(recordHasChanged());
        if (header.isFirst() != pieces.empty()) return badRecordIoRecord("the record's pieces are out of order");
        pieces.push_back(record.first(header.sizeBytes));
        record = record.subspan(header.paddedBytes());
    }
    return pieces;
}

/// Where the labels end and the payload starts, if `data` is long enough for them.
std::optional<std::uint64_t> payloadOffsetIn(ByteSpan data) {
    if (data.size() < imageHeaderBytes) return std::nullopt;
    const std::uint64_t offset =
        imageHeaderBytes + std::uint64_t{loadUnaligned<std::uint32_t>(data.data())} * sizeof(float);
    return offset <= data.size() ? std::optional(offset) : std::nullopt;
}

class RecordIoRecords final : public RecordLayout {
public:
    std::string_view format() const override { return "recordio"; }
    bool startsFile(ByteSpan head) const override { return asText(head).starts_with(recordIoMagic); }
    Result<void> scan(const ReadAt& input, const RecordSink& sink, const std::stop_token& stop) const override {
        return scanRecords(recordIoFraming, input, sink, stop);
    }

    Result<void> verify(ByteSpan record) const override {
        LS_TRY(piecesOf(record));
        return {};
    }

    Result<std::vector<Field>> decode(ByteSpan record) const override {
        LS_ASSIGN(const std::vector<ByteSpan> pieces, piecesOf(record));
        Bytes data;
        data.reserve(record.size());
        for (const ByteSpan& piece : pieces) {
            const ByteSpan joint = asBytes(&piece == pieces.data() ? "" : recordIoMagic);
            data.insert(data.end(), joint.begin(), joint.end());
            data.insert(data.end(), piece.begin(), piece.end());
        }
        const auto payloadOffset = payloadOffsetIn(data);
        if (!payloadOffset) {
            return badRecordIoRecord(
                fmt::format("the record has {}, too few for MXNet's header and the labels it declares",
                            formatCount(data.size(), "byte")));
        }
        const auto labels = static_cast<std::int64_t>((*payloadOffset - imageHeaderBytes) / sizeof(float));
        const ByteSpan label = labels == 0 ? ByteSpan(data).subspan(4, sizeof(float))
                                           : ByteSpan(data).first(*payloadOffset).subspan(imageHeaderBytes);
        std::vector<Field> fields;
        fields.push_back(numberField("id", {}, std::vector{loadUnaligned<std::uint64_t>(&data[imageIdOffset])}));
        fields.push_back(
            {"label", DType::Float32, labels == 0 ? Shape{} : Shape{labels}, {label.begin(), label.end()}});
        data.erase(data.begin(), data.begin() + static_cast<std::ptrdiff_t>(*payloadOffset));
        fields.push_back(bytesField("data", std::move(data)));
        return fields;
    }

    std::vector<StoredRange> label(ByteSpan record) const override {
        std::vector<StoredRange> ranges;
        const auto append = [&](RangeRole role, const char* name, std::uint64_t sizeBytes) {
            ranges.push_back(
                {role, name, ranges.empty() ? 0 : ranges.back().offsetBytes + ranges.back().sizeBytes, sizeBytes});
        };
        for (const ByteSpan piece : piecesOf(record).value_or(std::vector<ByteSpan>())) {
            if (ranges.size() > limits::fieldsPerSample) break;
            const std::uint64_t payloadOffset = ranges.empty() ? payloadOffsetIn(piece).value_or(0) : 0;
            append(RangeRole::Header, "marker", recordIoMagic.size());
            append(RangeRole::Length, "length", pieceHeaderBytes - recordIoMagic.size());
            if (payloadOffset != 0) {
                append(RangeRole::Length, "label count", 4);
                append(RangeRole::Value, "label", sizeof(float));
                append(RangeRole::Key, "id", imageHeaderBytes - imageIdOffset);
                append(RangeRole::Value, "label", payloadOffset - imageHeaderBytes);
            }
            append(RangeRole::Value, "data", piece.size() - payloadOffset);
            append(RangeRole::Padding, "padding", -piece.size() % 4);
        }
        return ranges;
    }

    bool hasKeys() const override { return true; }

    std::string keyOf(const ReadAt& record) const override {
        std::array<std::byte, pieceHeaderBytes + imageHeaderBytes> start{};
        if (record(0, start) != start.size() || PieceHeader(start).sizeBytes < imageIdOffset + sizeof(std::uint64_t))
            return {};
        return fmt::to_string(loadUnaligned<std::uint64_t>(&start[pieceHeaderBytes + imageIdOffset]));
    }
};

const RecordIoRecords recordIoRecords;

}  // namespace

const Format& recordIoFormat() {
    static constexpr Format format{
        .name = "recordio",
        .title = "MXNet RecordIO",
        .description = "MXNet .rec files",
        .matchesName = [](std::string_view name) { return hasExtension(name, {".rec"}); },
        .matchesContent = [](ByteSpan head) { return recordIoRecords.startsFile(head); },
        .open = [](const DatasetLocation& source, ReadCaches& caches) -> Result<OpenedShards> {
            return openRecordFiles(recordIoRecords, source, caches);
        },
    };
    return format;
}

}  // namespace loaderscope::inline datasets
