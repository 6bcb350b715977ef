#pragma once

#include "core/base/file.h"
#include "core/base/ids.h"

#include <deque>

namespace loaderscope::inline workbench {

/// The values that a running program has copied for this window. They are nameless files, which outlast the recording
/// and go with the window. The oldest give way to new ones.
class CapturedBatches {
public:
    static constexpr std::uint64_t budgetBytes = std::uint64_t{512} << 20;
    static constexpr std::size_t mostBatches = 256;

    /// Takes the finished files out of the folder.
    void takeFrom(const std::filesystem::path& folder);
    bool has(BatchId batch) const;
    /// Absent if it was never copied, or has given way.
    std::optional<Bytes> read(BatchId batch) const;

private:
    struct Entry {
        BatchId batch;
        File file;
        std::uint64_t bytes;
    };

    std::deque<Entry> entries_;
    std::uint64_t bytes_ = 0;
};

}  // namespace loaderscope::inline workbench
