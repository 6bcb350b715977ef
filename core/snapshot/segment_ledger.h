#pragma once

#include "core/events/memory_events.h"
#include "core/snapshot/snapshot.h"

#include <cstdint>
#include <map>

namespace loaderscope {

/// One device's segments by address. Expandable ones that touch are one.
class SegmentLedger {
public:
    struct Entry : SnapshotSegment {
        SegmentId id{};
    };

    /// Is told of each change.
    class Listener {
    public:
        virtual ~Listener() = default;
        virtual SegmentId mapped(const SnapshotSegment& segment, bool splitOff) = 0;
        virtual void resized(const Entry& segment, SegmentId absorbed) = 0;
        virtual void unmapped(SegmentId segment) = 0;
    };

    explicit SegmentLedger(Listener* listener = nullptr) : listener_(listener) {}

    /// Whatever lay there is removed first.
    void add(const SnapshotSegment& segment);
    /// Takes the addresses out of expandable segments, and removes each fixed one that they touch. Returns whether
    /// there was any.
    bool remove(std::uint64_t address, std::uint64_t bytes);

    /// Null where the address is not mapped.
    const Entry* find(std::uint64_t address) const;
    const std::map<std::uint64_t, Entry>& entries() const { return entries_; }

private:
    void insert(const SnapshotSegment& segment, bool splitOff);
    void resize(Entry entry, std::uint64_t address, std::uint64_t end, SegmentId absorbed = SegmentId::None);

    Listener* listener_;
    std::map<std::uint64_t, Entry> entries_;
};

}  // namespace loaderscope
