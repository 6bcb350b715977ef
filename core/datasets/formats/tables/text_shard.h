#pragma once

#include "core/datasets/formats/format.h"
#include "core/datasets/formats/tables/text_syntax.h"

namespace loaderscope::inline datasets {

struct TextFormat {
    std::string_view name;
    std::unique_ptr<TextSyntax> (*syntaxOf)(const std::filesystem::path& file, const OpenOptions& options) = nullptr;
    /// Why a file that starts so is of another format, if it is. May be null.
    std::optional<Error> (*explainOtherText)(std::string_view head) = nullptr;
    bool hasColumns = false;
};

/// A shard for each file of rows. A file may be gzip or zstd.
Result<OpenedShards> openTextFiles(const TextFormat& format, const DatasetLocation& source, ReadCaches& caches);

/// A file's first few KiB as text: inflated if need be, and without a byte order mark.
std::string textOfHead(ByteSpan head, std::size_t mostInflatedBytes = 64 * KiB);

}  // namespace loaderscope::inline datasets
