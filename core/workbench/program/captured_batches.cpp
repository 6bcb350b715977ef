#include "core/workbench/program/captured_batches.h"

#include "core/base/wire/pause_control.h"

#include <algorithm>

namespace loaderscope::inline workbench {

void CapturedBatches::takeFrom(const std::filesystem::path& folder) {
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
        const std::filesystem::path& path = entry->path();
        if (path.extension() != LS_VALUES_EXTENSION && path.extension() != LS_STAGES_EXTENSION) continue;
        Result<File> file = File::openForReading(path);
        std::error_code ignored;
        std::filesystem::remove(path, ignored);
        const std::uint64_t bytes = file ? file->size().value_or(0) : 0;
        if (bytes == 0 || bytes > budgetBytes) continue;
        const std::pair key(BatchId{std::strtoull(path.filename().c_str(), nullptr, 10)},
                            path.extension() == LS_STAGES_EXTENSION ? ValuesOf::Stages : ValuesOf::Batch);
        // A batch whose step has failed comes again, whole.
        if (const auto preview = std::ranges::find(entries_, key, &Entry::key); preview != entries_.end()) {
            bytes_ -= preview->bytes;
            entries_.erase(preview);
        }
        entries_.push_back({key, std::move(*file), bytes});
        for (bytes_ += bytes; bytes_ > budgetBytes || entries_.size() > mostEntries; entries_.pop_front())
            bytes_ -= entries_.front().bytes;
    }
}

bool CapturedBatches::has(BatchId batch) const {
    return std::ranges::count(entries_, std::pair(batch, ValuesOf::Batch), &Entry::key) > 0;
}

std::optional<Bytes> CapturedBatches::read(BatchId batch, ValuesOf part) const {
    const auto entry = std::ranges::find(entries_, std::pair(batch, part), &Entry::key);
    if (entry == entries_.end()) return std::nullopt;
    Bytes bytes(entry->bytes);
    return entry->file.readExactly(0, bytes) ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace loaderscope::inline workbench
