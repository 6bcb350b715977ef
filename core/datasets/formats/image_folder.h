#pragma once

#include "core/datasets/formats/format.h"

namespace loaderscope::inline datasets {

/// It reads the source's folders as classes; failing those its list of pictures; failing that the pictures in its path.
const Format& imageFolderFormat();

bool hasPictureName(std::string_view name);

/// Counts up to `enough`. It looks near the top first, and gives up in time for a folder like the root of a disk.
std::uint64_t countPicturesBelow(const std::filesystem::path& folder, const std::vector<std::string>& subfolders,
                                 std::uint64_t enough);

}  // namespace loaderscope::inline datasets
