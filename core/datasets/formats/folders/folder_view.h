#pragma once

#include "core/datasets/media.h"

#include <functional>
#include <stop_token>

namespace loaderscope::inline datasets {

using Paths = std::vector<std::filesystem::path>;

/// Files of pictures and of sounds.
struct MediaCount {
    std::uint64_t pictures = 0;
    std::uint64_t sounds = 0;

    std::uint64_t all() const { return pictures + sounds; }
    Medium commoner() const { return sounds > pictures ? Medium::Sound : Medium::Picture; }
    /// False for any other file.
    bool add(std::string_view fileName);
};

/// What lies directly in a folder, in name order.
struct FolderView {
    /// Stops at that many pictures and sounds, and may then have missed other entries.
    static Result<FolderView> of(const std::filesystem::path& folder, std::uint64_t mostMedia);
    /// Misses nothing. A large folder's listing is cached for the reader that comes next.
    static Result<FolderView> whole(const std::filesystem::path& folder);

    /// Its own spelling of the first of these lower-case names that it has.
    std::optional<std::string> folderNamed(std::initializer_list<std::string_view> names) const;

    std::filesystem::path path;
    Paths files;  ///< All but the pictures and sounds.
    std::vector<std::string> folders;
    MediaCount media;
};

/// Visits the names of files in and below the subfolders until `visit` returns false. It looks near the top first, and
/// gives up in time for a folder like the root of a disk.
void searchBelow(const std::filesystem::path& folder, const std::vector<std::string>& subfolders,
                 const std::function<bool(std::string_view name)>& visit);
/// Counts up to `enough`.
MediaCount countMediaBelow(const std::filesystem::path& folder, const std::vector<std::string>& subfolders,
                           std::uint64_t enough);

/// Visits every file below `root / folder`, by its path from the root, in torchvision's order: by its folder's path,
/// then by name. Returns why any folder could not be listed.
std::vector<Error> walkFolder(const std::filesystem::path& root, const std::string& folder, const std::stop_token& stop,
                              const std::function<void(const std::string& path)>& visit);

/// "a/b" for "a/b.jpg".
std::string_view withoutEnding(std::string_view path);

}  // namespace loaderscope::inline datasets
