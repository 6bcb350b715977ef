#include "core/datasets/formats/tfrecord.h"

#include "core/base/checksum.h"
#include "core/datasets/formats/features.h"
#include "core/datasets/formats/message_records.h"
#include "core/datasets/opening/shard_names.h"

#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

Result<std::uint64_t> tfRecordLength(ByteSpan header) {
    if (maskedCrc32c(header.first(8)) == loadUnaligned<std::uint32_t>(&header[8]))
        return loadUnaligned<std::uint64_t>(header.data());
    return fail({.cause = "a record's length fails its checksum, so the rest of the file cannot be read",
                 .fix = "download or write this file again; the records before this one still read",
                 .kind = ErrorKind::Damaged});
}

Result<void> verifyTfRecord(ByteSpan payload, ByteSpan footer) {
    const auto stored = loadUnaligned<std::uint32_t>(footer.data());
    const std::uint32_t computed = maskedCrc32c(payload);
    if (stored == computed) return {};
    return fail(
        {.cause = fmt::format("the record fails its checksum (stored {:08x}, computed {:08x})", stored, computed),
         .fix = "download or write this file again, or leave this sample out",
         .kind = ErrorKind::Damaged});
}

constexpr RecordFraming tfRecordFraming{
    .headerBytes = 12, .footerBytes = 4, .isLengthChecked = true, .payloadBytes = tfRecordLength};
const MessageRecords tfRecords({"tfrecord", tfRecordFraming, verifyTfRecord, decodeExample, labelExample});

bool hasTfRecordName(std::string_view name) {
    if (hasExtension(name, {".gz", ".gzip", ".zlib", ".zz", ".z", ".zst", ".zstd"}))
        name = name.substr(0, name.rfind('.'));
    return hasExtension(name, {".tfrecord", ".tfrecords", ".tfrec", ".record"}) || endsInShardCount(name);
}

bool hasTfRecordContent(ByteSpan head) {
    return startsWithRecord(tfRecordFraming, head) ||
           startsWithRecord(tfRecordFraming, inflateHead(head, tfRecordFraming.headerBytes));
}

}  // namespace

std::uint32_t maskedCrc32c(ByteSpan bytes) {
    return std::rotr(crc32c(bytes), 15) + 0xA282EAD8;
}

const Format& tfRecordFormat() {
    static constexpr Format format{
        .name = "tfrecord",
        .title = "TFRecord",
        .description = "TFRecord files",
        .matchesName = hasTfRecordName,
        .matchesContent = hasTfRecordContent,
        .open = [](const DatasetLocation& source, ReadCaches& caches) -> Result<OpenedShards> {
            return openRecordFiles(tfRecords, source, caches);
        },
    };
    return format;
}

}  // namespace loaderscope::inline datasets
