#pragma once

#include "core/trace/events/event.h"
#include "core/trace/file/chunk.h"

#include <array>

/// The payload of a chunk of events. Plain allocations and frees, of which a program makes millions, go into columns of
/// differences that take a few bytes each. Other events stay records. docs/trace-format.md has the layout.
namespace loaderscope::inline trace {

/// What the packer and the unpacker both remember of a chunk's earlier events.
struct PackingMemory {
    enum Column : std::size_t {
        Records,
        Tags,
        Contexts,
        Times,
        AllocationStacks,
        FreeStacks,
        Blocks,
        Sizes,
        Addresses
    };
    static constexpr std::size_t columns = 9;

    /// All that a run of allocations, or of frees, has in common.
    struct Context {
        bool isFree = false;
        std::uint32_t process = 0;
        std::uint32_t thread = 0;
        SpaceId space{};
        AllocatorFamily family = AllocatorFamily::Unknown;
        LOADERSCOPE_FIELDS(isFree, process, thread, space, family)
        bool operator==(const Context&) const = default;
    };

    /// An allocator mostly hands out the block of that size that it handed out last.
    std::uint64_t& lastAddressFor(std::size_t context, std::uint64_t bytes) {
        return lastAddresses[(context * 61 + (bytes + 7) / 16) % lastAddresses.size()];
    }

    std::vector<Context> contexts;
    std::uint64_t timeNs = 0;
    std::uint64_t lastAllocated = 0;
    std::uint64_t lastFreed = 0;
    std::array<std::uint64_t, 256> lastAddresses{};
};

class EventPacker {
public:
    void add(const Event& event);
    std::uint32_t count() const { return count_; }
    std::size_t sizeBytes() const;
    /// Gives a chunk of all that was added, and starts afresh.
    Result<Bytes> takeChunk(Sequence firstSequence);

private:
    bool packInColumns(const Event& event);
    std::optional<std::size_t> tag(const PackingMemory::Context& context);

    std::array<std::string, PackingMemory::columns> columns_;
    PackingMemory memory_;
    std::uint32_t count_ = 0;
};

/// Gives a chunk's events one by one.
class EventUnpacker {
public:
    /// Errors say neither file nor place.
    static Result<std::unique_ptr<EventUnpacker>> open(const StoredChunk& chunk);

    std::uint32_t left() const { return left_; }
    /// Only while some are left. Fails if the payload does not hold the events that its chunk declares.
    Result<void> next(Event& event);

private:
    bool unpackFromColumns(std::size_t tag, Event& event);
    std::uint64_t take(PackingMemory::Column column);

    std::string payload_;
    std::array<std::string_view, PackingMemory::columns> columns_;
    PackingMemory memory_;
    std::uint32_t left_ = 0;
    bool isPacked_ = false;
    bool isSound_ = true;
};

}  // namespace loaderscope::inline trace
