#pragma once

#include "core/base/file.h"
#include "core/base/ids.h"

#include <deque>

namespace loaderscope::inline workbench {

/// A batch as the loop gets it, or its samples after each transform.
enum class ValuesOf { Batch, Stages };

/// The values that a running program has copied for this window. They are nameless files, which outlast the recording
/// and go with the window. The oldest give way to new ones.
class CapturedBatches {
public:
    static constexpr std::uint64_t budgetBytes = std::uint64_t{512} << 20;
    static constexpr std::size_t mostEntries = 512;

    /// Takes the finished files out of the folder.
    void takeFrom(const std::filesystem::path& folder);
    bool has(BatchId batch) const;
    /// Absent if it was never copied, or has given way.
    std::optional<Bytes> read(BatchId batch, ValuesOf part) const;

private:
    struct Entry {
        std::pair<BatchId, ValuesOf> key;
        File file;
        std::uint64_t bytes;
    };

    std::deque<Entry> entries_;
    std::uint64_t bytes_ = 0;
};

}  // namespace loaderscope::inline workbench
