#include "core/datasets/writers/tfrecord_writer.h"

#include "core/base/atomic_file.h"
#include "core/datasets/formats/tfrecord.h"

#include <fmt/format.h>
#include <protozero/pbf_writer.hpp>

namespace loaderscope::inline datasets {
namespace {

/// Built apart, because protozero drops a nested message that stays empty.
std::string valueListOf(const Field& field) {
    std::string list;
    protozero::pbf_writer writer(list);
    if (field.dtype == DType::Bytes) {
        for (std::size_t at = 0; at < field.ends.size(); ++at)
            writer.add_bytes(1, std::string(asText(field.stringAt(at))));
    } else if (field.dtype == DType::Float32) {
        writer.add_bytes(1, std::string(asText(field.data)));
    } else {
        protozero::packed_field_int64 packed(writer, 1);
        for (std::size_t at = 0; at < field.data.size(); at += sizeof(std::int64_t))
            packed.add_element(loadUnaligned<std::int64_t>(&field.data[at]));
    }
    return list;
}

}  // namespace

Result<Bytes> encodeExample(const std::vector<Field>& fields) {
    std::string message;
    {
        protozero::pbf_writer example(message);
        protozero::pbf_writer features(example, 1);
        for (const Field& field : fields) {
            const int listNumber = field.dtype == DType::Bytes     ? 1
                                   : field.dtype == DType::Float32 ? 2
                                   : field.dtype == DType::Int64   ? 3
                                                                   : 0;
            if (listNumber == 0) {
                return fail(
                    {.cause = fmt::format("an Example cannot hold the {} field {}", nameOf(field.dtype), field.name),
                     .fix = "convert it to bytes, float32 or int64"});
            }
            protozero::pbf_writer entry(features, 1);
            entry.add_string(1, field.name);
            protozero::pbf_writer(entry, 2).add_message(listNumber, valueListOf(field));
        }
    }
    return Bytes(asBytes(message).begin(), asBytes(message).end());
}

void appendTfRecord(Bytes& file, ByteSpan payload) {
    const std::uint64_t length = payload.size();
    for (const ByteSpan part : {ByteSpan(std::as_bytes(std::span(&length, 1))), payload}) {
        const std::uint32_t checksum = maskedCrc32c(part);
        const ByteSpan checksumBytes = std::as_bytes(std::span(&checksum, 1));
        file.insert(file.end(), part.begin(), part.end());
        file.insert(file.end(), checksumBytes.begin(), checksumBytes.end());
    }
}

Result<void> writeTfRecordFile(const std::filesystem::path& path, const std::vector<std::vector<Field>>& samples) {
    Bytes file;
    for (const std::vector<Field>& fields : samples) {
        LS_ASSIGN(const Bytes example, encodeExample(fields));
        appendTfRecord(file, example);
    }
    return writeFileAtomically(path, file);
}

}  // namespace loaderscope::inline datasets
