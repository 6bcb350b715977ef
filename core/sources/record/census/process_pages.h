#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace loaderscope::inline sources {

/// A part of one process's proportional set size.
struct PageShare {
    double bytes = 0;
    double copiedBytes = 0;  ///< Those of `bytes` on pages that the process does not share with its parent.

    PageShare& operator+=(const PageShare& other) {
        bytes += other.bytes;
        copiedBytes += other.copiedBytes;
        return *this;
    }
};

/// One of a process's mappings, whose proportional size is handed out piece by piece. All pieces add up to the kernel's
/// figure, and no byte is in two of them.
class MappedPages {
public:
    enum class Kind { Anonymous, SharedMemory, File, Library, Stack, Recorder };

    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::string name;
    Kind kind = Kind::Anonymous;

    /// Up to `wantedBytes`, evenly from the part of the span that lies here.
    PageShare take(std::uint64_t start, std::uint64_t spanBytes, std::uint64_t wantedBytes);
    PageShare takeRest() { return take(address, bytes, bytes); }

private:
    friend class ProcessPages;

    std::uint64_t pageBytes_ = 0;
    std::vector<std::uint8_t> states_;  ///< Each an ls_page_state, perhaps with a flag for a copy.
    std::vector<std::uint32_t> takenBytes_;
    double sharedWeight_ = 0;
    double exclusiveWeight_ = 1;
};

/// Which pages of one process were in memory at one moment.
class ProcessPages {
public:
    /// From the layout of core/base/wire/census.h. Absent if it is malformed or empty. Files under `logFolder` are the
    /// recorder's own.
    static std::optional<ProcessPages> parse(std::string_view bytes, const std::string& logFolder);
    /// Absent if the process is gone.
    static std::optional<ProcessPages> read(std::uint32_t process, const std::string& logFolder);

    /// In order of address.
    std::span<MappedPages> mappings() { return mappings_; }
    std::span<MappedPages> overlapping(std::uint64_t start, std::uint64_t spanBytes);
    /// For a process whose workers have ended unread: the pages that it shared with them count as its own.
    void takeOverSharedPages();
    /// For a forked process: notes which of its pages are no longer its parent's too.
    void markCopies(const ProcessPages& parent);

private:
    std::vector<MappedPages> mappings_;
};

}  // namespace loaderscope::inline sources
