#include "core/datasets/formats/array_shard.h"
#include "core/datasets/opening/foreign_files.h"
#include "core/datasets/opening/shard_names.h"

#include <fmt/format.h>

// MNIST's format: an array of pictures in one file, and an array of labels in another.

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t idxMagicBytes = 4;
constexpr std::size_t mostIdxAxes = 8;
constexpr std::size_t longestIdxHeaderBytes = idxMagicBytes + 4 * mostIdxAxes;

DType idxTypeOf(std::byte code) {
    switch (std::to_integer<int>(code)) {
    case 8: return DType::UInt8;
    case 9: return DType::Int8;
    case 11: return DType::Int16;
    case 12: return DType::Int32;
    case 13: return DType::Float32;
    case 14: return DType::Float64;
    default: return DType::None;
    }
}

Result<ArrayLayout> parseIdxHeader(ByteSpan head, std::string name) {
    const auto bad = [](std::string_view detail) {
        return fail({.cause = fmt::format("the IDX header is {}", detail),
                     .fix = "download or write this file again",
                     .kind = ErrorKind::Damaged});
    };
    if (head.size() < idxMagicBytes) return bad("truncated");
    const auto axes = std::to_integer<std::size_t>(head[3]);
    if (loadUnaligned<std::uint16_t>(head.data()) != 0 || idxTypeOf(head[2]) == DType::None || axes == 0 ||
        axes > mostIdxAxes)
        return bad("missing or damaged");
    ArrayLayout layout{.dataOffsetBytes = idxMagicBytes + 4 * axes};
    if (head.size() < layout.dataOffsetBytes) return bad("truncated");
    Shape shape;
    for (std::size_t offset = idxMagicBytes; offset < layout.dataOffsetBytes; offset += 4)
        shape.push_back(__builtin_bswap32(loadUnaligned<std::uint32_t>(&head[offset])));
    LS_TRY(layout.addColumn(std::move(name), idxTypeOf(head[2]), {shape.begin() + 1, shape.end()}, true));
    LS_TRY(layout.setRows(shape[0]));
    return layout;
}

/// Four bytes are a weak signature, so the rows must be of a believable size too.
bool hasIdxContent(ByteSpan head) {
    const bool isPacked = detectSignedCompression(head) != Compression::None;
    const auto layout = parseIdxHeader(isPacked ? ByteSpan(inflateHead(head, longestIdxHeaderBytes)) : head, "");
    return layout && layout->rows != 0 && layout->rowBytes != 0 && layout->rowBytes <= 64 * MiB;
}

bool hasIdxName(std::string_view name) {
    if (hasExtension(name, {".gz"})) name.remove_suffix(3);
    return hasExtension(namePattern(name), {"idx#-ubyte", "idx#-byte", "idx#-int", "idx#-float", "idx#-double"});
}

bool hasLabelsName(std::string_view name) {
    return name.find("labels") != name.npos && name.find("images") == name.npos;
}

/// Where the labels of these pictures belong, if the name tells. Either file may have been decompressed alone.
std::optional<fs::path> labelsBeside(const fs::path& images) {
    std::string name = images.filename();
    const std::size_t word = name.rfind("images");
    if (word == name.npos) return std::nullopt;
    name.replace(word, 6, "labels");
    if (const std::size_t axes = name.rfind("idx");
        axes != name.npos && namePattern(name.substr(axes)).starts_with("idx#"))
        name[axes + 3] = '1';
    const fs::path same = images.parent_path() / name;
    const fs::path other =
        images.parent_path() / (name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name + ".gz");
    return !stampOf(same) && stampOf(other) ? other : same;
}

Result<StoredArray> openIdxArray(const fs::path& path, std::string name, ReadCaches& caches) {
    LS_ASSIGN(const Bytes head, readHeadToDetect(path));
    const bool isPacked = detectSignedCompression(head) != Compression::None;
    auto layout = parseIdxHeader(isPacked ? inflateHead(head, longestIdxHeaderBytes) : head, std::move(name));
    if (layout) return StoredArray({path, {detectSignedCompression(head)}, caches}, std::move(*layout), caches);
    Error error = explainPlaceholder(head).value_or(layout.error());
    error.file = path;
    error.offsetBytes = 0;
    return fail(std::move(error));
}

class IdxShard final : public ArrayShard {
public:
    IdxShard(std::vector<StoredArray> arrays, std::vector<Error> problems)
        : ArrayShard(std::move(arrays)), problems_(std::move(problems)) {}

    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override {
        const StoredArray& images = arrays().front();
        const StoredArray& labels = arrays().back();
        // The labels come first, so that pictures can be published while theirs inflate.
        if (&labels != &images) measure(arrays().back(), [](std::uint64_t) {}, stop);
        const std::uint64_t labelled = &labels != &images ? labels.wholeRows() : images.layout().rows;
        const auto publishRows = [&](std::uint64_t rows) {
            publish(std::min({rows, labelled, images.layout().rows}),
                    static_cast<double>(rows) / static_cast<double>(images.layout().rows + 1));
        };
        measure(arrays().front(), publishRows, stop);
        publish(wholeSamples(), 1);
        if (labels.layout().rows != images.layout().rows) {
            problems_.push_back(
                {.cause = fmt::format("it declares {} for {}", formatCount(labels.layout().rows, "label"),
                                      formatCount(images.layout().rows, "image")),
                 .fix = "check that both files are of the same split; the labels may not fit at all",
                 .file = labels.file().path()});
        }
        return std::move(problems_);
    }

private:
    void measure(StoredArray& array, const std::function<void(std::uint64_t rows)>& onRows,
                 const std::stop_token& stop) {
        const ArrayLayout& layout = array.layout();
        std::uint64_t heldBytes =
            array.file().isCompressed() ? 0 : stampOf(array.file().path()).value_or(FileStamp{}).sizeBytes;
        std::optional<Error> failure;
        StoredFile::Pass pass(array.file());
        for (Bytes block(array.file().isCompressed() ? 256 * KiB : 0); !block.empty() && !stop.stop_requested();) {
            const auto count = pass.readAt(heldBytes, block);
            if (!count) failure = count.error();
            if (!count || *count == 0) break;
            heldBytes += *count;
            if (heldBytes > layout.dataOffsetBytes && layout.rowBytes != 0)
                onRows((heldBytes - layout.dataOffsetBytes) / layout.rowBytes);
        }
        auto problem = array.measure(heldBytes);
        if (failure) {
            problem = failure;
            problem->cause += fmt::format(" (after {})", formatCount(array.wholeRows(), "whole row"));
            problem->file = array.file().path();
        }
        if (problem) problems_.push_back(std::move(*problem));
    }

    std::vector<Error> problems_;
};

OpenedArrays openIdx(const DataFile& file, ReadCaches& caches, std::vector<DataFile>& companions) {
    LS_ASSIGN(StoredArray first,
              openIdxArray(file.path, hasLabelsName(file.path.filename().native()) ? "label" : "image", caches));
    std::vector<StoredArray> arrays;
    arrays.push_back(std::move(first));
    std::vector<Error> problems;
    if (const auto path = labelsBeside(file.path)) {
        auto labels = openIdxArray(*path, "label", caches);
        if (labels) {
            arrays.push_back(std::move(*labels));
            companions.push_back({*path, stampOf(*path).value_or(FileStamp{})});
        } else {
            labels.error().cause += ", so the images have no labels";
            if (labels.error().kind == ErrorKind::NotFound) labels.error().fix = "download the labels into this folder";
            problems.push_back(std::move(labels.error()));
        }
    }
    return std::make_unique<IdxShard>(std::move(arrays), std::move(problems));
}

Result<OpenedShards> openIdxFiles(const DatasetLocation& source, ReadCaches& caches) {
    std::vector<DataFile> companions;
    LS_ASSIGN(OpenedShards contents, openArrayFiles(source, [&](const DataFile& file, OpenedShards&) {
                  return openIdx(file, caches, companions);
              }));
    contents.companions = std::move(companions);
    return contents;
}

}  // namespace

const Format& idxFormat() {
    static constexpr Format format{
        .name = "idx",
        .title = "IDX",
        .description = "IDX files, as MNIST's",
        .matchesName = hasIdxName,
        .matchesContent = hasIdxContent,
        .open = openIdxFiles,
        .isCompanion = hasLabelsName,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
