#include "core/formats/io/sorted_listing.h"

#include "core/base/bytes.h"
#include "core/base/units.h"
#include "core/formats/io/index_cache.h"

#include <algorithm>
#include <chrono>
#include <cstring>

// An entry is a name, a zero, and a letter for its kind. They lie back to back in words, which the cache takes.

namespace loaderscope {
namespace {

using ListingWords = std::vector<std::uint64_t>;

constexpr char folderLetter = 'd';
constexpr char fileLetter = 'f';

Result<ListingWords> listSorted(const std::filesystem::path& folder, const std::stop_token& stop) {
    std::string entries;
    std::vector<std::size_t> starts;
    LS_TRY(visitFolder(folder, [&](std::string_view name, bool isFolder) {
        starts.push_back(entries.size());
        entries.append(name).append({'\0', isFolder ? folderLetter : fileLetter});
        return !stop.stop_requested();
    }));
    const char* text = entries.data();
    std::sort(starts.begin(), starts.end(),
              [text](std::size_t left, std::size_t right) { return std::strcmp(text + left, text + right) < 0; });
    ListingWords words(entries.size() / sizeof(std::uint64_t) + 1);
    auto* end = reinterpret_cast<char*>(words.data());
    for (const std::size_t start : starts) end = std::copy_n(text + start, std::strlen(text + start) + 2, end);
    return words;
}

/// Whether any later change would show in the stamp, whose clock ticks coarsely: on some file systems, every 2 s.
bool hasSettled(const FileStamp& stamp) {
    using namespace std::chrono_literals;
    const std::chrono::nanoseconds changed(stamp.changedNanoseconds);
    return std::chrono::system_clock::now().time_since_epoch() > changed + (changed % 1s == 0s ? 2000ms : 20ms);
}

Result<ListingWords> loadOrListSorted(const std::filesystem::path& folder, const std::stop_token& stop) {
    const FileStamp stamp = stampOf(folder).value_or(FileStamp{});
    if (stamp.sizeBytes <= 4 * KiB || !hasSettled(stamp)) return listSorted(folder, stop);
    const IndexCache cache(folder, stamp, "listing");
    if (auto cached = cache.load()) return std::move(*cached);
    LS_ASSIGN(ListingWords words, listSorted(folder, stop));
    if (!stop.stop_requested()) cache.store(words);
    return words;
}

}  // namespace

Result<void> visitSortedFolder(const std::filesystem::path& folder, const std::stop_token& stop,
                               const std::function<void(std::string_view, bool)>& visit) {
    LS_ASSIGN(const ListingWords words, loadOrListSorted(folder, stop));
    std::string_view rest = asText(std::as_bytes(std::span(words)));
    for (std::size_t end = 0; (end = rest.find('\0')) != 0 && end < rest.size() - 1 && !stop.stop_requested();
         rest.remove_prefix(end + 2))
        visit(rest.substr(0, end), rest[end + 1] == folderLetter);
    return {};
}

}  // namespace loaderscope
