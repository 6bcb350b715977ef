#pragma once

#include "core/datasets/formats/tables/reader_pool.h"

namespace loaderscope::inline datasets {

/// What a reader finds by scanning one file: RowGroups or LmdbRecords. Any thread may ask for them while they grow.
class ScannedEntries {
public:
    /// Called as entries arrive, with the fraction that is scanned. An error ends the scan.
    using Progress = std::function<Result<void>(double fraction)>;

    explicit ScannedEntries(std::size_t entryBytes) : entryWords_(entryBytes / sizeof(std::uint64_t)) {}

    /// Takes the entries from the cache, or has them scanned. Returns the problems found.
    std::vector<Error> fill(ReaderPool& readers, const DataFile& file, std::string_view format,
                            const Progress& onProgress, const std::stop_token& stop);

    std::uint64_t size() const {
        const std::scoped_lock lock(mutex_);
        return words_.size() / entryWords_;
    }

    template <class Entry> Entry at(std::uint64_t position) const {
        const std::scoped_lock lock(mutex_);
        return loadUnaligned<Entry>(reinterpret_cast<const std::byte*>(&words_[position * entryWords_]));
    }

private:
    void append(const ScanStep& step, std::uint64_t fileBytes);

    const std::size_t entryWords_;
    mutable std::mutex mutex_;
    std::vector<std::uint64_t> words_;
};

}  // namespace loaderscope::inline datasets
