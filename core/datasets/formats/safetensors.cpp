#include "core/datasets/formats/array_shard.h"
#include "core/datasets/formats/npy_header.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/opening/splits.h"

#include <algorithm>
#include <fmt/format.h>
#include <simdjson.h>

// The length of a JSON header, the header, and then the tensors' bytes.
namespace loaderscope::inline datasets {
namespace {

constexpr std::uint64_t safetensorsLengthBytes = 8;

struct SafeTensor {
    std::string name;
    std::string type;
    Shape shape;
    std::uint64_t beginBytes = 0;  ///< In the file.
    std::uint64_t sizeBytes = 0;
};

std::optional<DType> safetensorsType(std::string_view name) {
    using enum DType;
    constexpr std::pair<std::string_view, DType> types[] = {
        {"BOOL", Bool},   {"U8", UInt8},    {"I8", Int8},      {"U16", UInt16}, {"I16", Int16},
        {"U32", UInt32},  {"I32", Int32},   {"U64", UInt64},   {"I64", Int64},  {"F16", Float16},
        {"F32", Float32}, {"F64", Float64}, {"C64", Complex64}};
    const auto* found = std::ranges::find(types, name, [](const auto& type) { return type.first; });
    return found == std::end(types) ? std::nullopt : std::optional(found->second);
}

Error damagedSafetensors(std::string cause) {
    return {
        .cause = std::move(cause), .fix = "download the file or save the tensors again", .kind = ErrorKind::Damaged};
}

std::optional<SafeTensor> safeTensorOf(std::string_view name, simdjson::dom::element entry, std::uint64_t dataStart) {
    constexpr std::uint64_t mostBytes = std::uint64_t{1} << 62;
    std::string_view type;
    simdjson::dom::array shape;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    if (entry["dtype"].get(type) || entry["shape"].get(shape) || entry["data_offsets"].at(0).get(begin) ||
        entry["data_offsets"].at(1).get(end) || begin > end || end > mostBytes)
        return std::nullopt;
    SafeTensor tensor{std::string(name), std::string(type), {}, dataStart + begin, end - begin};
    for (const simdjson::dom::element axis : shape) {
        std::int64_t extent = 0;
        if (axis.get(extent) || extent < 0) return std::nullopt;
        tensor.shape.push_back(extent);
    }
    return tensor;
}

Result<std::vector<SafeTensor>> listSafeTensors(const DataFile& file, ReadCaches& caches) {
    std::uint64_t headerBytes = 0;
    if (!caches.readExactly(file.path, 0, std::as_writable_bytes(std::span(&headerBytes, 1))) ||
        headerBytes > file.stamp.sizeBytes - safetensorsLengthBytes)
        return fail(damagedSafetensors("the file ends inside its header"));
    if (headerBytes > limits::safetensorsHeaderBytes) {
        return fail({.cause = fmt::format("the header takes over {}, which is the limit",
                                          formatBytes(limits::safetensorsHeaderBytes)),
                     .fix = "stack the samples along the first axis of a few tensors",
                     .kind = ErrorKind::Unsupported});
    }
    std::string header(headerBytes, ' ');
    LS_TRY(caches.readExactly(file.path, safetensorsLengthBytes, std::as_writable_bytes(std::span(header))));
    simdjson::dom::parser parser;
    simdjson::dom::object entries;
    if (parser.parse(header).get(entries)) return fail(damagedSafetensors("the header is not a JSON object"));
    std::vector<SafeTensor> tensors;
    for (const auto [name, entry] : entries) {
        if (name == "__metadata__") continue;
        std::optional<SafeTensor> tensor = safeTensorOf(name, entry, safetensorsLengthBytes + headerBytes);
        if (!tensor) return fail(damagedSafetensors(fmt::format("the header's entry for {} is malformed", name)));
        if (tensors.size() == limits::fieldsPerSample) return fail(tooManyArrayFields());
        tensors.push_back(std::move(*tensor));
    }
    return tensors;
}

class SafetensorsShard final : public ArrayShard {
public:
    SafetensorsShard(std::vector<StoredArray> arrays, std::vector<Error> problems)
        : ArrayShard(std::move(arrays)), problems_(std::move(problems)) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& /*stop*/) override {
        publish(wholeSamples(), 1);
        return std::move(problems_);
    }

private:
    std::vector<Error> problems_;
};

OpenedArrays openSafetensors(const DataFile& file, const DatasetLocation& source, ReadCaches& caches,
                             OpenedShards& described) {
    LS_ASSIGN(const std::vector<SafeTensor> tensors, listSafeTensors(file, caches));
    std::vector<ArrayLength> lengths;
    lengths.reserve(tensors.size());
    for (const SafeTensor& tensor : tensors) {
        lengths.push_back({.name = tensor.name,
                           .rows = tensor.shape.empty() ? 0 : static_cast<std::uint64_t>(tensor.shape.front()),
                           .whyUnreadable = tensor.shape.empty()            ? "a single value"
                                            : !safetensorsType(tensor.type) ? "of type " + tensor.type
                                                                            : ""});
    }
    LS_ASSIGN(const std::vector<bool> isField, chooseArrays(lengths, source, described));
    std::vector<StoredArray> arrays;
    std::vector<Error> problems;
    for (std::size_t at = 0; at < tensors.size(); ++at) {
        const SafeTensor& tensor = tensors[at];
        if (!isField[at]) continue;
        ArrayLayout layout{.dataOffsetBytes = tensor.beginBytes};
        LS_TRY(layout.addColumn(tensor.name, *safetensorsType(tensor.type),
                                {tensor.shape.begin() + 1, tensor.shape.end()}));
        LS_TRY(layout.setRows(lengths[at].rows));
        if (layout.rows * layout.rowBytes != tensor.sizeBytes)
            return fail(damagedSafetensors(fmt::format("the shape and the offsets of {} disagree", tensor.name)));
        StoredArray& array = arrays.emplace_back(StoredFile(file.path, {}, caches), std::move(layout), caches);
        if (auto cut = array.measure(std::min(file.stamp.sizeBytes, tensor.beginBytes + tensor.sizeBytes));
            cut && problems.empty())
            problems.push_back(std::move(*cut));
    }
    if (!arrays.empty()) return std::make_unique<SafetensorsShard>(std::move(arrays), std::move(problems));
    return fail({.cause = "it is empty of tensors that have an axis of samples and a type that NumPy has",
                 .fix = "save the samples as float16, float32 or integers",
                 .kind = ErrorKind::Unsupported});
}

/// Its header's length has zeros in the upper half, which text has not.
bool hasSafetensorsContent(ByteSpan head) {
    const std::string_view header = asText(head).substr(std::min<std::size_t>(head.size(), safetensorsLengthBytes));
    return header.starts_with("{\"") && loadUnaligned<std::uint64_t>(head.data()) <= UINT32_MAX &&
           (header.starts_with("{\"__metadata__") || header.find("\"data_offsets\"") != header.npos);
}

}  // namespace

const Format& safetensorsFormat() {
    static constexpr Format format{
        .name = "safetensors",
        .title = "safetensors",
        .description = "safetensors files",
        .matchesName = [](std::string_view name) { return hasExtension(name, {".safetensors"}); },
        .matchesContent = hasSafetensorsContent,
        .open =
            [](const DatasetLocation& source, ReadCaches& caches) {
                return openArrayFiles(source, [&](const DataFile& file, OpenedShards& described) {
                    return openSafetensors(file, source, caches, described);
                });
            },
        .rank = Rank::LastResort,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
