#include "core/base/file.h"
#include "core/datasets/formats/tables/programs/arrow_files.h"

#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

namespace loaderscope::inline datasets {

Result<void> requireOk(const arrow::Status& status, std::string_view cause) {
    if (status.ok()) return {};
    if (status.IsOutOfMemory()) throw std::bad_alloc();
    const std::string_view reason = std::string_view(status.message()).substr(0, status.message().find('\n'));
    return fail(damagedFile(fmt::format("{}: {}", cause, reason)));
}

std::string huggingFaceEntry(const arrow::KeyValueMetadata* metadata) {
    const int entry = metadata ? metadata->FindKey("huggingface") : -1;
    return entry < 0 ? "" : metadata->value(entry);
}

OpenedFile openReaderFile(const std::string& path, const std::set<std::string>& /*leftOut*/) {
    // Arrow's own allocator sets aside address space that would count against the memory limit.
    setenv("ARROW_DEFAULT_MEMORY_POOL", "system", 1);
    LS_ASSIGN(const File file, File::openForReading(path));
    LS_ASSIGN(const std::uint64_t size, file.size());
    const auto hasParquetMark = [&](std::uint64_t offsetBytes) {
        std::byte mark[3]{};
        return file.readExactly(offsetBytes, mark) && asText(mark) == "PAR";
    };
    return hasParquetMark(0) || (size >= 4 && hasParquetMark(size - 4)) || path.ends_with(".parquet")
               ? openParquetFile(path)
               : openArrowFile(path);
}

}  // namespace loaderscope::inline datasets
