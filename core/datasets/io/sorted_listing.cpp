#include "core/datasets/io/sorted_listing.h"

#include "core/datasets/io/entry_sorter.h"
#include "core/datasets/io/index_cache.h"

#include <chrono>
#include <cstring>

namespace loaderscope::inline datasets {
namespace {

/// Whether any later change would show in the stamp, whose clock ticks coarsely: on some file systems, every 2 s.
bool hasSettled(const FileStamp& stamp) {
    using namespace std::chrono_literals;
    const std::chrono::nanoseconds changed(stamp.changedNanoseconds);
    return std::chrono::system_clock::now().time_since_epoch() > changed + (changed % 1s == 0s ? 2000ms : 20ms);
}

/// A sorted listing in pages, so that it is never all in memory. A page's first word says whether another follows.
class ListingCache {
public:
    ListingCache(std::filesystem::path folder, const FileStamp& stamp) : folder_(std::move(folder)), stamp_(stamp) {}

    /// Returns false if a page is missing, though it may have visited those before.
    bool replay(const EntrySorter::Visitor& visit) const {
        for (std::size_t number = 0;; ++number) {
            const auto words = page(number).load();
            if (!words || words->empty()) return false;
            if (!visitEntries(asText(std::as_bytes(std::span(*words).subspan(1))), visit) || words->front() == 0)
                return true;
        }
    }

    void add(std::string_view name, bool isFolder) {
        if (entries_.size() >= MiB) storePage(true);
        appendEntry(entries_, name, isFolder);
    }

    void finish() { storePage(false); }

private:
    IndexCache page(std::size_t number) const { return {folder_, stamp_, "listing-" + std::to_string(number)}; }

    void storePage(bool anotherFollows) {
        std::vector<std::uint64_t> words(entries_.size() / sizeof(std::uint64_t) + 2);
        words[0] = anotherFollows ? 1 : 0;
        std::memcpy(&words[1], entries_.data(), entries_.size());
        page(storedPages_++).store(words);
        entries_.clear();
    }

    std::filesystem::path folder_;
    FileStamp stamp_;
    std::string entries_;
    std::size_t storedPages_ = 0;
};

}  // namespace

Result<void> visitSortedFolder(const std::filesystem::path& folder, const std::stop_token& stop,
                               const std::function<void(std::string_view, bool)>& visit) {
    const FileStamp stamp = stampOf(folder).value_or(FileStamp{});
    std::optional<ListingCache> cache;
    if (stamp.sizeBytes > 4 * KiB && hasSettled(stamp)) cache.emplace(folder, stamp);
    std::string lastReplayed;
    const auto replayOne = [&](std::string_view name, bool isFolder) {
        visit(lastReplayed = name, isFolder);
        return !stop.stop_requested();
    };
    if (cache && cache->replay(replayOne)) return {};

    EntrySorter sorter;
    Result<void> added;
    LS_TRY(visitFolder(folder, [&](std::string_view name, bool isFolder) {
        added = sorter.add(name, isFolder);
        return added && !stop.stop_requested();
    }));
    if (!added || stop.stop_requested()) return added;
    LS_TRY(std::move(sorter).drain([&](std::string_view name, bool isFolder) {
        if (cache) cache->add(name, isFolder);
        if (name > lastReplayed) visit(name, isFolder);
        return !stop.stop_requested();
    }));
    if (cache && !stop.stop_requested()) cache->finish();
    return {};
}

}  // namespace loaderscope::inline datasets
