#pragma once

#include "core/datasets/io/read_caches.h"

namespace loaderscope::inline datasets {

/// Names by position, kept in the dataset's scratch file, so that each costs under a byte of memory. One thread may
/// add while others read.
class NameList {
public:
    explicit NameList(ReadCaches& caches) : caches_(caches) {}

    /// The name ends at its first zero, if it has one.
    void add(std::string_view name);
    /// Moves the last few names out of memory too.
    void flush();

    std::uint64_t size() const;
    Result<std::string> at(std::uint64_t position) const;
    /// Calls `visit` for each name in order, until it returns false. Returns the position where it did.
    std::optional<std::uint64_t> visitWhile(const std::function<bool(std::string_view)>& visit) const;

private:
    struct Page {
        std::uint64_t firstName = 0;
        std::uint64_t offsetBytes = 0;
        std::uint64_t sizeBytes = 0;
    };

    /// The page that holds a name: the position of its first, and the names, each followed by a zero.
    Result<std::pair<std::uint64_t, std::string>> pageOf(std::uint64_t position) const;

    ReadCaches& caches_;
    mutable std::mutex mutex_;
    std::vector<Page> pages_;
    std::uint64_t size_ = 0;
    std::uint64_t spilledNames_ = 0;
    std::string tail_;  ///< The rest. It grows without end where there is no room for a scratch file.
};

}  // namespace loaderscope::inline datasets
