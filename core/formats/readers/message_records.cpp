#include "core/formats/readers/message_records.h"

namespace loaderscope {

ByteSpan MessageRecords::messageOf(ByteSpan record) const {
    return record.first(record.size() - kind_.framing.footerBytes).subspan(kind_.framing.headerBytes);
}

Result<void> MessageRecords::verify(ByteSpan record) const {
    const RecordFraming& framing = kind_.framing;
    if (framing.payloadBytes(record.first(framing.headerBytes)) != messageOf(record).size())
        return fail(recordHasChanged());
    return kind_.verify ? kind_.verify(messageOf(record), record.last(framing.footerBytes)) : Result<void>();
}

Result<std::vector<Field>> MessageRecords::decode(ByteSpan record) const {
    LS_TRY(verify(record));
    return kind_.decode(messageOf(record));
}

std::vector<StoredRange> MessageRecords::label(ByteSpan record) const {
    constexpr std::uint64_t lengthBytes = 8;
    const RecordFraming& framing = kind_.framing;
    std::vector<StoredRange> ranges{{RangeRole::Length, "length", 0, lengthBytes},
                                    {RangeRole::Checksum, "CRC", lengthBytes, framing.headerBytes - lengthBytes}};
    for (StoredRange& range : kind_.label(messageOf(record))) {
        range.offsetBytes += framing.headerBytes;
        ranges.push_back(std::move(range));
    }
    ranges.push_back({RangeRole::Checksum, "CRC", record.size() - framing.footerBytes, framing.footerBytes});
    return ranges;
}

}  // namespace loaderscope
