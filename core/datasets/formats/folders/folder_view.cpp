#include "core/datasets/formats/folders/folder_view.h"

#include "core/datasets/io/sorted_listing.h"

#include <algorithm>
#include <set>

namespace loaderscope::inline datasets {

namespace fs = std::filesystem;

bool MediaCount::add(std::string_view fileName) {
    const std::optional<Medium> medium = mediumOfName(fileName);
    if (medium) ++(medium == Medium::Picture ? pictures : sounds);
    return medium.has_value();
}

Result<FolderView> FolderView::of(const fs::path& folder, std::uint64_t mostMedia) {
    FolderView view{folder};
    std::vector<std::string> names;
    LS_TRY(visitFolder(folder, [&](std::string_view name, bool isFolder) {
        if (!isFolder && view.media.add(name)) return view.media.all() < mostMedia;
        (isFolder ? view.folders : names).emplace_back(name);
        return true;
    }));
    std::ranges::sort(view.folders);
    std::ranges::sort(names);
    for (const std::string& name : names) view.files.push_back(folder / name);
    return view;
}

Result<FolderView> FolderView::whole(const fs::path& folder) {
    FolderView view{folder};
    LS_TRY(visitSortedFolder(folder, {}, [&](std::string_view name, bool isFolder) {
        if (isFolder)
            view.folders.emplace_back(name);
        else if (!view.media.add(name))
            view.files.push_back(folder / name);
    }));
    return view;
}

std::optional<std::string> FolderView::folderNamed(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
        const auto found = std::ranges::find(folders, name, lowerCase);
        if (found != folders.end()) return *found;
    }
    return std::nullopt;
}

void searchBelow(const fs::path& folder, const std::vector<std::string>& subfolders,
                 const std::function<bool(std::string_view)>& visit) {
    constexpr std::size_t mostDeeperFolders = 5000;
    std::vector<std::string> queue = subfolders;
    bool goesOn = true;
    for (std::size_t next = 0; next < queue.size() && goesOn; ++next) {
        const fs::path searched = queue[next];
        std::ignore = visitFolder(folder / searched, [&](std::string_view name, bool isFolder) {
            if (isFolder && queue.size() < subfolders.size() + mostDeeperFolders) queue.push_back(searched / name);
            return goesOn = isFolder || visit(name);
        });
    }
}

MediaCount countMediaBelow(const fs::path& folder, const std::vector<std::string>& subfolders, std::uint64_t enough) {
    MediaCount count;
    if (enough > 0)
        searchBelow(folder, subfolders,
                    [&](std::string_view name) { return !count.add(name) || count.all() < enough; });
    return count;
}

std::vector<Error> walkFolder(const fs::path& root, const std::string& folder, const std::stop_token& stop,
                              const std::function<void(const std::string&)>& visit) {
    std::vector<Error> problems;
    // Links are followed, but to each folder once, and not back to the top.
    std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
    const auto isNew = [&](const fs::path& path) {
        const auto stamp = stampOf(path);
        return !stamp || seen.emplace(stamp->device, stamp->inode).second;
    };
    if (!folder.empty()) isNew(root);
    for (std::set<std::string> pending{folder}; !pending.empty() && !stop.stop_requested();) {
        const std::string next = std::move(pending.extract(pending.begin()).value());
        const fs::path listed = next.empty() ? (root.empty() ? "." : root) : root / next;
        if (!isNew(listed)) continue;
        std::string path = next.empty() ? "" : next + '/';
        const std::size_t nameStart = path.size();
        const auto visited = visitSortedFolder(listed, stop, [&](std::string_view name, bool isFolder) {
            path.replace(nameStart, path.npos, name);
            if (isFolder)
                pending.insert(path);
            else
                visit(path);
        });
        if (!visited) problems.push_back(visited.error());
    }
    return problems;
}

std::string_view withoutEnding(std::string_view path) {
    const std::size_t dot = path.find_last_of("./");
    return dot != path.npos && path[dot] == '.' ? path.substr(0, dot) : path;
}

}  // namespace loaderscope::inline datasets
