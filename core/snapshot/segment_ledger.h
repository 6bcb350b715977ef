#pragma once

#include "core/events/event.h"
#include "core/snapshot/snapshot.h"

#include <cstdint>
#include <functional>
#include <map>

namespace loaderscope {

/// One device's segments by address. Expandable ones that touch are one.
class SegmentLedger {
public:
    struct Entry : SnapshotSegment {
        SegmentId id{};
    };

    /// Where a ledger's changes go, as events that are not yet stamped.
    struct Output {
        SpaceId space{};
        std::function<SegmentId()> newId;
        std::function<void(Event)> emit;
    };

    SegmentLedger() = default;
    explicit SegmentLedger(Output output) : output_(std::move(output)) {}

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

}  // namespace loaderscope
