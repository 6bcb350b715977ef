#include "core/datasets/formats/array_shard.h"
#include "core/datasets/formats/npy_header.h"

namespace loaderscope::inline datasets {
namespace {

Result<OpenedShards> openNpyFiles(const DatasetLocation& source, ReadCaches& caches) {
    return openArrayFiles(source, [&](const DataFile& file, OpenedShards&) -> OpenedArrays {
        LS_ASSIGN(const NpyHeader header, readNpyHeader(caches.readerOf(file.path)));
        LS_ASSIGN(ArrayLayout layout, layoutOf(header, "data"));
        return std::make_unique<PlainArrayShard>(file, std::move(layout), caches);
    });
}

}  // namespace

const Format& npyFormat() {
    static constexpr Format format{
        .name = "npy",
        .title = "NumPy array",
        .description = "NumPy .npy files",
        .matchesName = [](std::string_view name) { return hasExtension(name, {".npy"}); },
        .matchesContent = [](ByteSpan head) { return asText(head).starts_with(npySignature); },
        .open = openNpyFiles,
        .rank = Rank::SideFile,
    };
    return format;
}

}  // namespace loaderscope::inline datasets
