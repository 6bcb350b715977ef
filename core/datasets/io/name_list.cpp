#include "core/datasets/io/name_list.h"

#include <algorithm>

namespace loaderscope::inline datasets {

void NameList::add(std::string_view name) {
    constexpr std::uint64_t namesPerPage = 128;
    std::unique_lock lock(mutex_);
    tail_.append(name.substr(0, name.find('\0'))).push_back('\0');
    if (++size_ % namesPerPage != 0) return;
    lock.unlock();
    flush();
}

void NameList::flush() {
    const std::scoped_lock lock(mutex_);
    if (tail_.empty()) return;
    const auto offset = caches_.spill(asBytes(tail_));
    if (!offset) return;
    pages_.push_back({std::exchange(spilledNames_, size_), *offset, tail_.size()});
    std::string().swap(tail_);
}

std::uint64_t NameList::size() const {
    const std::scoped_lock lock(mutex_);
    return size_;
}

Result<std::pair<std::uint64_t, std::string>> NameList::pageOf(std::uint64_t position) const {
    const std::scoped_lock lock(mutex_);
    if (position >= spilledNames_) return std::pair(spilledNames_, tail_);
    const Page& page = *std::prev(std::ranges::upper_bound(pages_, position, {}, &Page::firstName));
    std::string names(page.sizeBytes, '\0');
    LS_TRY(caches_.readSpilled(page.offsetBytes, std::as_writable_bytes(std::span(names))));
    return std::pair(page.firstName, std::move(names));
}

Result<std::string> NameList::at(std::uint64_t position) const {
    LS_ASSIGN(const auto page, pageOf(position));
    std::size_t start = 0;
    for (std::uint64_t passed = page.first; passed < position; ++passed) start = page.second.find('\0', start) + 1;
    return std::string(page.second.c_str() + start);
}

std::optional<std::uint64_t> NameList::visitWhile(const std::function<bool(std::string_view)>& visit) const {
    for (std::uint64_t position = 0; position < size();) {
        const auto page = pageOf(position);
        if (!page) break;
        position = page->first;
        for (std::string_view rest = page->second; !rest.empty(); ++position) {
            const std::string_view name = rest.substr(0, rest.find('\0'));
            if (!visit(name)) return position;
            rest.remove_prefix(name.size() + 1);
        }
    }
    return std::nullopt;
}

}  // namespace loaderscope::inline datasets
