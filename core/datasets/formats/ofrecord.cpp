#include "core/datasets/formats/features.h"
#include "core/datasets/formats/message_records.h"
#include "core/datasets/opening/shard_names.h"

#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

Result<std::uint64_t> ofRecordLength(ByteSpan header) {
    const auto length = loadUnaligned<std::int64_t>(header.data());
    if (length > 0) return length;
    return fail(
        {.cause = fmt::format("a record declares a length of {}, so the rest of the file cannot be read", length),
         .fix = "download or write this part again; the records before this one still read",
         .kind = ErrorKind::Damaged});
}

constexpr RecordFraming ofRecordFraming{.headerBytes = 8, .payloadBytes = ofRecordLength};
const MessageRecords ofRecords({"ofrecord", ofRecordFraming, nullptr, decodeOfRecord, labelOfRecord});

/// A believable length, then a map entry, and a name within that. A table of offsets starts with such a length too.
bool hasOfRecordContent(ByteSpan head) {
    constexpr char firstField = 0x0A;
    if (head.size() < 16 || !startsWithRecord(ofRecordFraming, head)) return false;
    const std::string_view message = asText(head).substr(ofRecordFraming.headerBytes);
    std::size_t lengthEnd = 1;
    while (lengthEnd < 5 && (message[lengthEnd] & 0x80) != 0) ++lengthEnd;
    return message[0] == firstField && message[lengthEnd + 1] == firstField;
}

}  // namespace

const Format& ofRecordFormat() {
    static constexpr Format format{
        .name = "ofrecord",
        .title = "OFRecord",
        .description = "OFRecord parts",
        .matchesName = isPartName,
        .matchesContent = hasOfRecordContent,
        .open = [](const DatasetLocation& source, ReadCaches& caches) -> Result<OpenedShards> {
            return openRecordFiles(ofRecords, source, caches);
        },
    };
    return format;
}

}  // namespace loaderscope::inline datasets
