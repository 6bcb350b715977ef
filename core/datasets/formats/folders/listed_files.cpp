#include "core/datasets/formats/folders/listed_files.h"

#include "core/datasets/formats/tables/text_syntax.h"
#include "core/datasets/io/sorted_listing.h"
#include "core/datasets/media.h"

#include <algorithm>
#include <set>

namespace loaderscope::inline datasets {

std::string portablePath(std::string_view listed) {
    std::string path(trimmedText(listed));
    std::ranges::replace(path, '\\', '/');
    return path;
}

void ListedFiles::add(const std::string& path) {
    const std::string normal = std::filesystem::path(path).lexically_normal();
    if (!mediumOfName(normal)) return;
    hashes_.insert(std::hash<std::string>()(normal));
    subfolders_.insert(normal.substr(0, normal.rfind('/') + 1));
}

void ListedFiles::leaveOutOthers(IndexNotes& notes, const std::stop_token& stop) const {
    for (const std::string& subfolder : std::set(subfolders_.begin(), subfolders_.end())) {
        std::ignore = visitSortedFolder(folder_ / subfolder / ".", stop, [&](std::string_view name, bool isFolder) {
            const std::string path = subfolder + std::string(name);
            if (!isFolder && mediumOfName(name) && !hashes_.contains(std::hash<std::string>()(path)))
                notes.leaveOut(path);
        });
    }
}

}  // namespace loaderscope::inline datasets
