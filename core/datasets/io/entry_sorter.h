#pragma once

#include "core/base/file.h"
#include "core/base/units.h"

#include <deque>
#include <functional>

namespace loaderscope::inline datasets {

/// Sorts any number of a folder's entries in bounded memory, by merging runs that it keeps in a scratch file.
class EntrySorter {
public:
    using Visitor = std::function<bool(std::string_view name, bool isFolder)>;

    explicit EntrySorter(std::size_t runBytes = 4 * MiB) : runBytes_(runBytes) {}

    Result<void> add(std::string_view name, bool isFolder);
    /// In the order of the names' bytes, until `visit` returns false.
    Result<void> drain(const Visitor& visit) &&;

private:
    struct Run {
        std::deque<std::pair<std::uint64_t, std::size_t>> spilledPages;  ///< Offset and size.
        std::string page;
        std::size_t next = 0;
    };

    std::string takeSorted();
    Result<void> spill();
    Result<bool> hasMore(Run& run) const;

    std::size_t runBytes_;
    std::string entries_;
    std::vector<std::uint32_t> starts_;
    std::optional<File> scratch_;
    std::uint64_t scratchBytes_ = 0;
    std::vector<Run> runs_;
};

/// An entry is a name, a zero, and a letter for its kind.
void appendEntry(std::string& entries, std::string_view name, bool isFolder);
/// Visits the entries that lie back to back in `entries`, which zeros may pad. Returns false if `visit` did.
bool visitEntries(std::string_view entries, const EntrySorter::Visitor& visit);

}  // namespace loaderscope::inline datasets
