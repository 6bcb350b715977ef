#include "core/sources/record/census/process_pages.h"

#include "core/base/wire/census.h"
#include "core/capture/census/resident_pages.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>
#include <limits>
#include <set>

namespace loaderscope::inline sources {
namespace {

constexpr std::uint8_t pageStateMask = 3;
constexpr std::uint8_t copiedPage = 4;

MappedPages::Kind kindOfMapping(const ls_mapping& mapping, const std::string& name, const std::string& logFolder) {
    using enum MappedPages::Kind;
    const auto has = [&](std::uint32_t flag) { return (mapping.flags & flag) != 0; };
    if (name.starts_with(logFolder)) return Recorder;
    if (name.starts_with("/dev/shm/") || name.starts_with("/dev/zero") || name.starts_with("/memfd:") ||
        name.starts_with("/SYSV"))
        return SharedMemory;
    if (has(LS_MAPPING_EXECUTABLE) || name.starts_with("/dev/") || name.starts_with("/usr/lib/locale/")) return Library;
    if (name.starts_with('/')) return File;
    // The preload library asks for both of these, and the C library only for the second, for a thread's stack.
    if (has(LS_MAPPING_NO_HUGE_PAGES)) return has(LS_MAPPING_UNRESERVED) ? Recorder : Stack;
    return name == "[stack]" ? Stack : Anonymous;
}

}  // namespace

PageShare MappedPages::take(std::uint64_t start, std::uint64_t spanBytes, std::uint64_t wantedBytes) {
    PageShare share;
    const std::uint64_t end = start + std::min(spanBytes, std::numeric_limits<std::uint64_t>::max() - start);
    if (spanBytes == 0 || end <= address) return share;
    const double density = static_cast<double>(wantedBytes) / static_cast<double>(spanBytes);
    const std::uint64_t last = std::min(end - address, bytes);
    for (std::uint64_t offset = std::max(start, address) - address; offset < last;) {
        const std::uint64_t page = offset / pageBytes_;
        const std::uint64_t next = std::min((page + 1) * pageBytes_, last);
        const std::uint64_t overlapBytes = next - std::exchange(offset, next);
        const std::uint8_t state = states_[page];
        if (state == LS_PAGE_ABSENT) continue;
        const std::uint64_t taken = std::min(static_cast<std::uint64_t>(static_cast<double>(overlapBytes) * density),
                                             pageBytes_ - takenBytes_[page]);
        takenBytes_[page] += static_cast<std::uint32_t>(taken);
        const double weighted = static_cast<double>(taken) *
                                ((state & pageStateMask) == LS_PAGE_EXCLUSIVE ? exclusiveWeight_ : sharedWeight_);
        share += {weighted, (state & copiedPage) != 0 ? weighted : 0};
    }
    return share;
}

std::optional<ProcessPages> ProcessPages::parse(std::string_view bytes, const std::string& logFolder) {
    ProcessPages pages;
    std::set<std::string> libraries;
    for (ls_mapping head{}; !bytes.empty();) {
        if (bytes.size() < sizeof head) return std::nullopt;
        std::memcpy(&head, bytes.data(), sizeof head);
        bytes.remove_prefix(sizeof head);
        if (head.name_bytes > bytes.size() || head.pages > bytes.size() - head.name_bytes || head.bytes == 0 ||
            head.page_bytes == 0 || (head.bytes - 1) / head.page_bytes + 1 != head.pages)
            return std::nullopt;
        const std::string_view states = bytes.substr(head.name_bytes, head.pages);
        const std::string_view name = bytes.substr(0, head.name_bytes);
        bytes.remove_prefix(head.name_bytes + head.pages);
        // The kernel's list has an entry twice if the mappings change while it is read.
        if (!pages.mappings_.empty() && head.address < pages.mappings_.back().address + pages.mappings_.back().bytes)
            continue;
        MappedPages& mapping = pages.mappings_.emplace_back();
        mapping.address = head.address;
        mapping.bytes = head.bytes;
        mapping.name = name;
        mapping.kind = kindOfMapping(head, mapping.name, logFolder);
        if (mapping.kind == MappedPages::Kind::Library && !name.empty()) libraries.insert(mapping.name);
        mapping.pageBytes_ = std::min<std::uint64_t>(head.page_bytes, std::numeric_limits<std::uint32_t>::max());
        mapping.bytes = std::min(mapping.bytes, mapping.pageBytes_ * head.pages);
        mapping.states_.assign(states.begin(), states.end());
        mapping.takenBytes_.resize(head.pages);

        const auto bytesIn = [&](ls_page_state state) {
            return static_cast<double>(std::ranges::count(mapping.states_, state)) *
                   static_cast<double>(mapping.pageBytes_);
        };
        const double exclusive = bytesIn(LS_PAGE_EXCLUSIVE);
        const double shared = bytesIn(LS_PAGE_SHARED);
        const auto proportional = static_cast<double>(head.proportional_bytes);
        // The two files are read one after the other, so they may not quite agree.
        if (exclusive > 0 && (exclusive > proportional || shared == 0))
            mapping.exclusiveWeight_ = proportional / exclusive;
        else if (shared > 0)
            mapping.sharedWeight_ = (proportional - exclusive) / shared;
    }
    for (MappedPages& mapping : pages.mappings_) {
        if (libraries.contains(mapping.name)) mapping.kind = MappedPages::Kind::Library;
    }
    return pages.mappings_.empty() ? std::nullopt : std::optional(std::move(pages));
}

std::optional<ProcessPages> ProcessPages::read(std::uint32_t process, const std::string& logFolder) {
    scratch bytes{};
    std::optional<ProcessPages> pages;
    if (read_resident_pages(fmt::format("/proc/{}", process).c_str(), &bytes))
        pages = parse({static_cast<const char*>(bytes.start), bytes.bytes}, logFolder);
    release_scratch(&bytes);
    return pages;
}

std::span<MappedPages> ProcessPages::overlapping(std::uint64_t start, std::uint64_t spanBytes) {
    const auto first = std::ranges::partition_point(
        mappings_, [&](const MappedPages& any) { return any.address + any.bytes <= start; });
    auto last = first;
    while (last != mappings_.end() && (last->address <= start || last->address - start < spanBytes)) ++last;
    return {first, last};
}

void ProcessPages::takeOverSharedPages() {
    for (MappedPages& mapping : mappings_) {
        // Pages that were only read are all the kernel's one page of zeros, and weigh nothing.
        if (mapping.kind == MappedPages::Kind::Anonymous && mapping.sharedWeight_ > 0.01) mapping.sharedWeight_ = 1;
    }
}

void ProcessPages::markCopies(const ProcessPages& parent) {
    auto theirs = parent.mappings_.begin();
    for (MappedPages& mapping : mappings_) {
        if (mapping.kind != MappedPages::Kind::Anonymous) continue;
        for (std::uint64_t page = 0; page < mapping.states_.size(); ++page) {
            std::uint8_t& state = mapping.states_[page];
            const std::uint64_t address = mapping.address + page * mapping.pageBytes_;
            while (theirs != parent.mappings_.end() && theirs->address + theirs->bytes <= address) ++theirs;
            // If the parent has written to a page, it is the workers that are left with the old one.
            const bool isParentsToo =
                state == LS_PAGE_SHARED && theirs != parent.mappings_.end() && theirs->address <= address &&
                theirs->states_[(address - theirs->address) / theirs->pageBytes_] == LS_PAGE_SHARED;
            if (state != LS_PAGE_ABSENT && !isParentsToo) state |= copiedPage;
        }
    }
}

}  // namespace loaderscope::inline sources
