#include "core/datasets/io/entry_sorter.h"

#include "core/base/locations.h"

#include <algorithm>
#include <cstring>

namespace loaderscope::inline datasets {
namespace {

constexpr char folderLetter = 'd';
constexpr char fileLetter = 'f';
constexpr std::size_t pagesPerRun = 64;

std::size_t entrySize(const char* entry) {
    return std::strlen(entry) + 2;
}

}  // namespace

void appendEntry(std::string& entries, std::string_view name, bool isFolder) {
    entries.append(name).append({'\0', isFolder ? folderLetter : fileLetter});
}

bool visitEntries(std::string_view entries, const EntrySorter::Visitor& visit) {
    for (std::size_t end = entries.find('\0'); end != 0 && end < entries.size() - 1; end = entries.find('\0')) {
        if (!visit(entries.substr(0, end), entries[end + 1] == folderLetter)) return false;
        entries.remove_prefix(end + 2);
    }
    return true;
}

Result<void> EntrySorter::add(std::string_view name, bool isFolder) {
    starts_.push_back(static_cast<std::uint32_t>(entries_.size()));
    appendEntry(entries_, name, isFolder);
    return entries_.size() < runBytes_ ? Result<void>() : spill();
}

std::string EntrySorter::takeSorted() {
    const char* text = entries_.data();
    std::sort(starts_.begin(), starts_.end(),
              [text](std::uint32_t left, std::uint32_t right) { return std::strcmp(text + left, text + right) < 0; });
    std::string sorted;
    sorted.reserve(entries_.size());
    for (const std::uint32_t start : starts_) sorted.append(text + start, entrySize(text + start));
    entries_.clear();
    starts_.clear();
    return sorted;
}

Result<void> EntrySorter::spill() {
    if (!scratch_) {
        LS_ASSIGN(scratch_, File::createScratch(scratchFolder()));
    }
    const std::string sorted = takeSorted();
    LS_TRY(scratch_->write(scratchBytes_, std::as_bytes(std::span(sorted))));
    Run& run = runs_.emplace_back();
    for (std::size_t start = 0, end = 0; start < sorted.size(); start = end) {
        while (end < sorted.size() && end - start <= runBytes_ / pagesPerRun) end += entrySize(&sorted[end]);
        run.spilledPages.emplace_back(scratchBytes_ + start, end - start);
    }
    scratchBytes_ += sorted.size();
    return {};
}

Result<bool> EntrySorter::hasMore(Run& run) const {
    if (run.next < run.page.size()) return true;
    if (run.spilledPages.empty()) return false;
    const auto [offsetBytes, sizeBytes] = run.spilledPages.front();
    run.spilledPages.pop_front();
    run.page.resize(sizeBytes);
    run.next = 0;
    LS_TRY(scratch_->readExactly(offsetBytes, std::as_writable_bytes(std::span(run.page))));
    return true;
}

Result<void> EntrySorter::drain(const Visitor& visit) && {
    runs_.push_back({.page = takeSorted()});
    const auto comesLater = [](const Run* left, const Run* right) {
        return std::strcmp(&left->page[left->next], &right->page[right->next]) > 0;
    };
    std::vector<Run*> heap;
    const auto offer = [&](Run& run) -> Result<void> {
        LS_ASSIGN(const bool more, hasMore(run));
        if (!more) return {};
        heap.push_back(&run);
        std::push_heap(heap.begin(), heap.end(), comesLater);
        return {};
    };
    for (Run& run : runs_) LS_TRY(offer(run));
    while (!heap.empty()) {
        std::pop_heap(heap.begin(), heap.end(), comesLater);
        Run& run = *heap.back();
        heap.pop_back();
        const std::string_view entry(&run.page[run.next], entrySize(&run.page[run.next]));
        if (!visitEntries(entry, visit)) break;
        run.next += entry.size();
        LS_TRY(offer(run));
    }
    return {};
}

}  // namespace loaderscope::inline datasets
