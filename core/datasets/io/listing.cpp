#include "core/datasets/io/listing.h"

#include <algorithm>
#include <cerrno>
#include <dirent.h>
#include <memory>
#include <strings.h>
#include <sys/stat.h>

namespace loaderscope::inline datasets {

namespace fs = std::filesystem;

Result<FileStamp> stampOf(const fs::path& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) return fail(systemError("open it", path, errno));
    const auto nanoseconds = [](const timespec& time) {
        // Unsigned, because archives can restore times too far off for 63 bits.
        return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
    };
    return FileStamp{static_cast<std::uint64_t>(status.st_size), nanoseconds(status.st_mtim),
                     nanoseconds(status.st_ctim), status.st_dev, status.st_ino};
}

// std::filesystem's iterator builds a path for each entry, which is most of the cost of listing a million pictures.
Result<void> visitFolder(const fs::path& folder, const std::function<bool(std::string_view, bool)>& visit) {
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
    if (!stream) return fail(systemError("list it", folder, errno));
    for (;;) {
        errno = 0;
        const dirent* entry = ::readdir(stream.get());
        if (!entry && errno != 0) return fail(systemError("list it", folder, errno));
        if (!entry) return {};
        if (entry->d_name[0] == '.') continue;
        std::error_code ignored;
        const bool mustAsk = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
        const bool isFolder = mustAsk ? fs::is_directory(folder / entry->d_name, ignored) : entry->d_type == DT_DIR;
        if (!visit(entry->d_name, isFolder)) return {};
    }
}

Result<FolderListing> listFolder(const fs::path& folder) {
    FolderListing listing;
    LS_TRY(visitFolder(folder, [&](std::string_view name, bool isFolder) {
        (isFolder ? listing.folders : listing.files).emplace_back(name);
        return true;
    }));
    std::sort(listing.files.begin(), listing.files.end());
    std::sort(listing.folders.begin(), listing.folders.end());
    return listing;
}

std::string lowerCase(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower)
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    return lower;
}

bool hasExtension(std::string_view name, std::initializer_list<std::string_view> extensions) {
    return std::ranges::any_of(extensions, [&](std::string_view extension) {
        const std::size_t size = extension.size();
        return name.size() >= size && ::strncasecmp(&name[name.size() - size], extension.data(), size) == 0;
    });
}

}  // namespace loaderscope::inline datasets
