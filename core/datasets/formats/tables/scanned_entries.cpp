#include "core/datasets/formats/tables/scanned_entries.h"

#include "core/datasets/io/index_cache.h"
#include "core/datasets/opening/foreign_files.h"

namespace loaderscope::inline datasets {

void ScannedEntries::append(const ScanStep& step, std::uint64_t fileBytes) {
    const std::size_t added = step.entries.size() / sizeof(std::uint64_t) / entryWords_ * entryWords_;
    if (added == 0) return;
    const std::scoped_lock lock(mutex_);
    const std::size_t needed = words_.size() + added;
    // Doubling would take twice the room that the entries need.
    if (words_.empty() && step.fraction > 0) {
        const double expected = std::min(needed / step.fraction + entryWords_, fileBytes / 4.0);
        words_.reserve(static_cast<std::size_t>(expected));
    }
    words_.resize(needed);
    std::memcpy(&words_[needed - added], step.entries.data(), added * sizeof(std::uint64_t));
}

std::vector<Error> ScannedEntries::fill(ReaderPool& readers, const DataFile& file, std::string_view format,
                                        const Progress& onProgress, const std::stop_token& stop) {
    const IndexCache cache(file.path, file.stamp, format);
    const bool isWorthCaching = file.stamp.sizeBytes >= 4 * MiB;
    if (auto cached = isWorthCaching ? cache.load() : std::nullopt) {
        words_ = std::move(*cached);
        if (auto taken = onProgress(1); !taken) return {std::move(taken.error())};
        return {};
    }
    std::vector<Error> problems;
    for (bool isLast = false; !isLast;) {
        if (stop.stop_requested()) return problems;
        const auto step = readers.scan(file, size());
        if (!step) {
            problems.push_back(explainPlaceholder(readHead(file.path).value_or(Bytes(1))).value_or(step.error()));
            break;
        }
        append(*step, file.stamp.sizeBytes);
        problems.insert(problems.end(), step->problems.begin(), step->problems.end());
        const auto taken = onProgress(step->fraction);
        if (!taken) problems.push_back(taken.error());
        isLast = step->isLast || step->entries.empty() || !taken;
    }
    // A damaged file is not cached, so that its problems are found each time.
    if (isWorthCaching && problems.empty()) cache.store(words_);
    return problems;
}

}  // namespace loaderscope::inline datasets
