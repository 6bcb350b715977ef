#include "core/datasets/formats/tables/hugging_face.h"
#include "core/datasets/formats/tables/table_shard.h"

namespace loaderscope::inline datasets {
namespace {

constexpr std::string_view installArrow = "run scripts/fetch-arrow, or install libarrow-dev and libparquet-dev";
constexpr ReaderProgram arrowReader{"arrow-reader", "Apache Arrow", installArrow};
constexpr ReaderProgram hdf5Reader{"hdf5-reader", "HDF5", "install libhdf5-dev"};

Result<OpenedShards> openWithArrow(const DatasetLocation& source, ReadCaches& caches) {
    return openTableFiles(arrowReader, source, caches);
}

/// A stream starts with a marker, the size of the schema, and the offset of its root within that.
bool hasArrowContent(ByteSpan head) {
    if (asText(head).starts_with("ARROW1")) return true;
    if (head.size() < 12 || loadUnaligned<std::int32_t>(head.data()) != -1) return false;
    const auto schemaBytes = loadUnaligned<std::int32_t>(&head[4]);
    const auto root = loadUnaligned<std::int32_t>(&head[8]);
    return schemaBytes % 4 == 0 && root % 4 == 0 && root > 0 && root < std::min(schemaBytes, 64);
}

/// The signature may follow a block of the user's own, as in MATLAB's files.
bool hasHdf5Content(ByteSpan head) {
    for (std::size_t offset = 0; offset < head.size(); offset = std::max<std::size_t>(2 * offset, 512))
        if (asText(head).substr(offset).starts_with("\x89HDF\r\n\x1A\n")) return true;
    return false;
}

}  // namespace

const Format& parquetFormat() {
    static constexpr Format format{
        .name = "parquet",
        .title = "Parquet",
        .description = "Parquet files",
        .matchesName = [](std::string_view name) { return hasExtension(name, {".parquet", ".parq", ".pq"}); },
        .matchesContent = [](ByteSpan head) { return asText(head).starts_with("PAR1"); },
        .open = openWithArrow,
    };
    return format;
}

const Format& arrowFormat() {
    static constexpr Format format{
        .name = "arrow",
        .title = "Arrow",
        .description = "Arrow files or streams, as Hugging Face saves them",
        .matchesName = [](std::string_view name) { return hasExtension(name, {".arrow", ".arrows", ".feather"}); },
        .matchesContent = hasArrowContent,
        .open = openWithArrow,
        // What Hugging Face's map() and shuffle() leave in a dataset's folder.
        .isCompanion = [](std::string_view name) { return name.starts_with("cache-"); },
        .listedShards = huggingFaceShards,
    };
    return format;
}

const Format& hdf5Format() {
    static constexpr Format format{
        .name = "hdf5",
        .title = "HDF5",
        .description = "HDF5 files",
        .matchesName = [](std::string_view name) { return hasExtension(name, {".h5", ".hdf5"}); },
        .matchesContent = hasHdf5Content,
        .open = [](const DatasetLocation& source,
                   ReadCaches& caches) { return openTableFiles(hdf5Reader, source, caches); },
        .rank = Rank::SideFile,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
