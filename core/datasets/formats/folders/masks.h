#pragma once

#include "core/datasets/formats/format.h"

namespace loaderscope::inline datasets {

/// The names of a folder of pictures, and of one beside it that holds what is to be learned of each.
struct TargetFolders {
    std::string pictures;
    std::string targets;
};
/// By their names alone, as `images` beside `masks` or `labels`.
std::optional<TargetFolders> targetFoldersOf(const FolderView& view);

/// Whether it has such folders, and the targets are pictures.
bool holdsMasks(const FolderView& view);
Result<OpenedShards> openPicturesWithMasks(const DatasetLocation& source, ReadCaches& caches);

}  // namespace loaderscope::inline datasets
