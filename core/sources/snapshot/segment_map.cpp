#include "core/sources/snapshot/segment_map.h"

namespace loaderscope::inline sources {

void SegmentMap::add(const SnapshotSegment& segment, bool preexisting) {
    if (segment.bytes == 0) return;
    remove(segment.address, segment.bytes);
    const auto neighbourAt = [&](std::uint64_t address) {
        const Entry* entry = find(address);
        return segment.expandable && entry && entry->expandable && entry->stream == segment.stream ? entry : nullptr;
    };
    const Entry* left = neighbourAt(segment.address - 1);
    const Entry* right = neighbourAt(segment.end());
    if (left && right) {
        const Entry absorbed = entries_.extract(segment.end()).mapped();
        resize(*left, left->address, absorbed.end(), absorbed.id);
    } else if (left) {
        resize(*left, left->address, segment.end());
    } else if (right) {
        resize(*right, segment.address, right->end());
    } else {
        insert(segment, preexisting);
    }
}

bool SegmentMap::remove(std::uint64_t address, std::uint64_t bytes) {
    const std::uint64_t end = address + bytes;
    bool found = false;
    while (bytes > 0) {
        const auto next = entries_.lower_bound(end);
        if (next == entries_.begin() || std::prev(next)->second.end() <= address) break;
        found = true;
        const Entry entry = std::prev(next)->second;
        const bool keepsFront = entry.expandable && entry.address < address;
        const bool keepsBack = entry.expandable && entry.end() > end;
        if (keepsFront) {
            resize(entry, entry.address, address);
            if (!keepsBack) continue;
            SnapshotSegment back = entry;
            back.address = end;
            back.bytes = entry.end() - end;
            insert(back, true);
        } else if (keepsBack) {
            resize(entry, end, entry.end());
        } else {
            entries_.erase(entry.address);
            if (output_) output_->emit(Event({}, event::SegmentUnmapped{entry.id}));
        }
    }
    return found;
}

const SegmentMap::Entry* SegmentMap::find(std::uint64_t address) const {
    const auto next = entries_.upper_bound(address);
    return next == entries_.begin() || std::prev(next)->second.end() <= address ? nullptr : &std::prev(next)->second;
}

void SegmentMap::insert(const SnapshotSegment& segment, bool preexisting) {
    const SegmentId id = output_ ? output_->newId() : SegmentId::None;
    entries_[segment.address] = {segment, id};
    if (!output_) return;
    output_->emit(Event({}, event::SegmentMapped{id, output_->space, segment.address, segment.bytes, segment.stream,
                                                 segment.small ? "small" : "large", segment.expandable,
                                                 segment.privatePool, preexisting}));
}

void SegmentMap::resize(Entry entry, std::uint64_t address, std::uint64_t end, SegmentId absorbed) {
    entries_.erase(entry.address);
    entry.address = address;
    entry.bytes = end - address;
    entries_[address] = entry;
    if (output_) output_->emit(Event({}, event::SegmentResized{entry.id, entry.address, entry.bytes, absorbed}));
}

}  // namespace loaderscope::inline sources
