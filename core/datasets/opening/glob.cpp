#include "core/datasets/opening/glob.h"

#include "core/base/units.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/listing.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <set>

// glob(3) has neither `**` nor a bound on its work.

namespace loaderscope::inline datasets {
namespace {

namespace fs = std::filesystem;

class GlobSearch {
public:
    explicit GlobSearch(const fs::path& pattern) {
        for (const fs::path& part : pattern)
            if (!part.empty()) parts_.push_back(part);
    }

    /// Nothing once it is over the limit.
    std::optional<std::vector<fs::path>> run() {
        for (reach({}, 0); !pending_.empty() && !isOverLimit();) {
            const auto [path, part] = std::move(pending_.back());
            pending_.pop_back();
            search(path, part);
        }
        return isOverLimit() ? std::nullopt : std::optional(std::vector<fs::path>(files_.begin(), files_.end()));
    }

private:
    bool isOverLimit() const { return reached_.size() + files_.size() > limits::patternPaths; }

    void reach(const fs::path& path, std::size_t part) {
        if (reached_.emplace(path, part).second) pending_.emplace_back(path, part);
    }

    /// `path` matches the parts before this one.
    void search(const fs::path& path, std::size_t part) {
        const bool isPastEnd = part == parts_.size();
        const std::string wanted = isPastEnd ? "*" : parts_[part];
        const bool isLast = part + 1 >= parts_.size();
        std::error_code ignored;
        if (!hasWildcard(wanted)) {
            if (!isLast || fs::is_directory(path / wanted, ignored))
                reach(path / wanted, part + 1);
            else if (fs::exists(fs::symlink_status(path / wanted, ignored)))
                files_.insert(path / wanted);
            return;
        }
        const bool isAnyDepth = wanted == "**";
        if (isAnyDepth && !isLast) reach(path, part + 1);
        std::ignore = visitFolder(path.empty() ? "." : path, [&](std::string_view name, bool isFolder) {
            if (::fnmatch(wanted.c_str(), std::string(name).c_str(), 0) != 0) return true;
            if (!isFolder && isLast) files_.insert(path / name);
            // As in a shell, `**` follows no link, so it cannot go in circles.
            if (isFolder && !isPastEnd && !(isAnyDepth && fs::is_symlink(path / name, ignored)))
                reach(path / name, isAnyDepth ? part : part + 1);
            return !isOverLimit();
        });
    }

    std::vector<std::string> parts_;
    std::set<std::pair<std::string, std::size_t>> reached_;
    std::vector<std::pair<fs::path, std::size_t>> pending_;
    std::set<std::string> files_;
};

}  // namespace

bool hasWildcard(std::string_view pattern) {
    return pattern.find_first_of("*?[") != pattern.npos;
}

Result<std::vector<fs::path>> expandGlob(const fs::path& pattern) {
    if (auto files = GlobSearch(pattern).run()) return std::move(*files);
    return fail({.cause = fmt::format("the pattern stands for over {}", formatCount(limits::patternPaths, "path")),
                 .fix = "narrow it, or name the folder",
                 .kind = ErrorKind::Unsupported,
                 .file = pattern});
}

}  // namespace loaderscope::inline datasets
