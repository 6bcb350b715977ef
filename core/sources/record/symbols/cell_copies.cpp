#include "core/sources/record/symbols/cell_copies.h"

#include "core/base/atomic_file.h"
#include "core/base/checksum.h"
#include "core/base/locations.h"

#include <fmt/format.h>

namespace loaderscope::inline sources {

std::filesystem::path pathOfCellCopy(std::uint32_t checksum, std::uint64_t bytes) {
    return cacheFolder() / "cells" / fmt::format("{:08x}-{}.py", checksum, bytes);
}

std::filesystem::path keepCellCopy(std::string_view text) {
    const std::filesystem::path path = pathOfCellCopy(crc32c(asBytes(text)), text.size());
    std::error_code failure;
    std::filesystem::create_directories(path.parent_path(), failure);
    std::filesystem::permissions(path.parent_path(), std::filesystem::perms::owner_all, failure);
    return !failure && writeFileAtomically(path, asBytes(text)) ? path : std::filesystem::path();
}

}  // namespace loaderscope::inline sources
