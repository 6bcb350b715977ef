#pragma once

#include "core/base/result.h"

#include <filesystem>
#include <functional>

namespace loaderscope::inline datasets {

/// What the file system says of a file, for telling whether it has changed.
struct FileStamp {
    std::uint64_t sizeBytes = 0;
    std::int64_t modifiedNanoseconds = 0;
    std::int64_t changedNanoseconds = 0;  ///< Unlike the time of modification, this cannot be set back.
    std::uint64_t device = 0;
    std::uint64_t inode = 0;

    bool operator==(const FileStamp&) const = default;
};

/// Follows links.
Result<FileStamp> stampOf(const std::filesystem::path& path);

/// Calls `visit` for each entry whose name has no leading dot, in no order, until it returns false. A link to a folder
/// counts as a folder.
Result<void> visitFolder(const std::filesystem::path& folder,
                         const std::function<bool(std::string_view name, bool isFolder)>& visit);

/// Both in the order of their bytes, which for UTF-8 is the order of code points.
struct FolderListing {
    std::vector<std::string> files;
    std::vector<std::string> folders;
};
Result<FolderListing> listFolder(const std::filesystem::path& folder);

/// Of ASCII letters only, whatever the locale.
std::string lowerCase(std::string_view text);

/// Whether the name ends in one of `extensions`, which are lower case, in any case.
bool hasExtension(std::string_view name, std::initializer_list<std::string_view> extensions);

}  // namespace loaderscope::inline datasets
