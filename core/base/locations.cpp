#include "core/base/locations.h"

#include <cstdlib>

namespace loaderscope::inline base {

namespace fs = std::filesystem;

fs::path installationFolder() {
    std::error_code ignored;
    return fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
}

fs::path cacheFolder() {
    if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache && *cache == '/')
        return fs::path(cache) / "loaderscope";
    if (const char* home = std::getenv("HOME"); home && *home == '/') return fs::path(home) / ".cache/loaderscope";
    return scratchFolder() / "loaderscope-cache";
}

fs::path scratchFolder() {
    const char* chosen = std::getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

}  // namespace loaderscope::inline base
