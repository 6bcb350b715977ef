#pragma once

#include "core/sources/snapshot/snapshot.h"
#include "core/trace/events/event.h"

#include <cstdint>
#include <functional>
#include <map>

namespace loaderscope::inline sources {

/// One device's segments by address. Expandable ones that touch are one.
class SegmentMap {
public:
    struct Entry : SnapshotSegment {
        SegmentId id{};
    };

    /// Where a map's changes go, as events that are not yet stamped.
    struct Output {
        SpaceId space{};
        std::function<SegmentId()> newId;
        std::function<void(Event)> emit;
    };

    SegmentMap() = default;
    explicit SegmentMap(Output output) : output_(std::move(output)) {}

    /// Whatever lay there is removed first.
    void add(const SnapshotSegment& segment, bool preexisting = false);
    /// Takes the addresses out of expandable segments, and removes each fixed one that they touch. Returns whether
    /// there was any.
    bool remove(std::uint64_t address, std::uint64_t bytes);

    /// Null where the address is not mapped.
    const Entry* find(std::uint64_t address) const;
    const std::map<std::uint64_t, Entry>& entries() const { return entries_; }

private:
    void insert(const SnapshotSegment& segment, bool preexisting);
    void resize(Entry entry, std::uint64_t address, std::uint64_t end, SegmentId absorbed = SegmentId::None);

    std::optional<Output> output_;
    std::map<std::uint64_t, Entry> entries_;
};

}  // namespace loaderscope::inline sources
