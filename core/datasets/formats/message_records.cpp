#include "core/datasets/formats/message_records.h"

#include "core/datasets/input_limits.h"

namespace loaderscope::inline datasets {

ByteSpan MessageRecords::messageOf(ByteSpan record) const {
    return record.first(record.size() - kind_.framing.footerBytes).subspan(kind_.framing.headerBytes);
}

Result<void> MessageRecords::verify(ByteSpan record) const {
    const RecordFraming& framing = kind_.framing;
    if (framing.payloadBytes(record.first(framing.headerBytes)) != messageOf(record).size())
        return fail(recordHasChanged());
    return kind_.verify ? kind_.verify(messageOf(record), record.last(framing.footerBytes)) : Result<void>();
}

std::optional<std::uint64_t> MessageRecords::countSound(const File& file, std::uint64_t fileBytes,
                                                        const std::function<bool(std::uint64_t)>& passed) const {
    // Small records are read many at a time, into the processor's cache. A large one is read up to the next header.
    constexpr std::uint64_t windowBytes = 128 * KiB;
    const RecordFraming& framing = kind_.framing;
    const std::uint64_t framingBytes = framing.headerBytes + framing.footerBytes;
    Bytes window;
    std::uint64_t records = 0;
    for (std::uint64_t offset = 0, nextBytes = 0; offset < fileBytes;) {
        const std::uint64_t wanted = nextBytes > windowBytes / 8 ? nextBytes + framing.headerBytes : windowBytes;
        const std::uint64_t held = std::min(wanted, fileBytes - offset);
        window.resize(std::max(window.size(), held));
        if (held < framingBytes || !file.readExactly(offset, std::span(window).first(held))) return std::nullopt;
        ByteSpan rest = ByteSpan(window).first(held);
        for (; rest.size() >= framing.headerBytes; rest = rest.subspan(nextBytes), ++records) {
            const Result<std::uint64_t> payloadBytes = framing.payloadBytes(rest.first(framing.headerBytes));
            if (!payloadBytes || *payloadBytes > limits::sampleBytes - framingBytes) return std::nullopt;
            nextBytes = *payloadBytes + framingBytes;
            if (nextBytes > fileBytes - (offset + held - rest.size())) return std::nullopt;
            if (nextBytes > rest.size()) break;
            const ByteSpan record = rest.first(nextBytes);
            if (kind_.verify && !kind_.verify(messageOf(record), record.last(framing.footerBytes))) return std::nullopt;
        }
        offset += held - rest.size();
        if (!passed(held - rest.size())) return std::nullopt;
    }
    return records;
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

}  // namespace loaderscope::inline datasets
