#pragma once

#include <filesystem>

/// A notebook's cell has no file for the window to read, and may hold secrets that a trace should not. So its text is
/// kept in the user's own cache, where a trace finds it by its checksum.
namespace loaderscope::inline sources {

std::filesystem::path pathOfCellCopy(std::uint32_t checksum, std::uint64_t bytes);

/// Empty if it could not be written.
std::filesystem::path keepCellCopy(std::string_view text);

}  // namespace loaderscope::inline sources
