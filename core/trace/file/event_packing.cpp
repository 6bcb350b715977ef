#include "core/trace/file/event_packing.h"

#include "core/trace/events/codec.h"
#include "core/trace/events/field_codec.h"

#include <algorithm>
#include <utility>

namespace loaderscope::inline trace {
namespace {

using enum PackingMemory::Column;

constexpr std::size_t mostContexts = 255;

void putNumber(std::string& column, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) column.push_back(static_cast<char>(number | 0x80));
    column.push_back(static_cast<char>(number));
}

/// Moves `last` on to `value`. Differences wrap round, so any pair has one.
std::uint64_t stepTo(std::uint64_t value, std::uint64_t& last) {
    return protozero::encode_zigzag64(static_cast<std::int64_t>(value - std::exchange(last, value)));
}

std::uint64_t stepBy(std::uint64_t step, std::uint64_t& last) {
    return last += static_cast<std::uint64_t>(protozero::decode_zigzag64(step));
}

/// Addresses count in these, and ids leave room for a flag.
constexpr std::uint64_t addressGrain = 8;
constexpr std::uint64_t firstUnpackableId = std::uint64_t{1} << 62;

bool isPlain(const event::Allocated& block) {
    return block.segment == SegmentId::None && block.requestedBytes == block.bytes && block.stream == 0 &&
           block.batch == BatchId::None && !block.sample && !block.preexisting && block.address % addressGrain == 0;
}

bool isPlain(const event::Freed& freed) {
    return freed.by == NodeId::None && freed.offsetBytes == 0 && freed.block < NodeId{firstUnpackableId};
}

Error unsoundChunk() {
    return {.cause = "a chunk does not hold the events it declares", .kind = ErrorKind::Damaged};
}

}  // namespace

void EventPacker::add(const Event& event) {
    ++count_;
    if (packInColumns(event)) return;
    columns_[Tags].push_back(0);
    encodeRecord(event, columns_[Records]);
}

std::size_t EventPacker::sizeBytes() const {
    // Near enough for the other columns.
    return columns_[Records].size() + 8 * columns_[Tags].size();
}

std::optional<std::size_t> EventPacker::tag(const PackingMemory::Context& context) {
    const auto number =
        static_cast<std::size_t>(std::ranges::find(memory_.contexts, context) - memory_.contexts.begin());
    if (number == mostContexts) return std::nullopt;
    if (number == memory_.contexts.size())
        FieldWriter(columns_[Contexts]).write(memory_.contexts.emplace_back(context));
    columns_[Tags].push_back(static_cast<char>(number + 1));
    return number;
}

bool EventPacker::packInColumns(const Event& event) {
    const Stamp& stamp = event.stamp;
    if (const auto* block = event.as<event::Allocated>(); block && isPlain(*block)) {
        const auto context = tag({false, stamp.process, stamp.thread, block->space, block->family});
        if (!context) return false;
        putNumber(columns_[AllocationStacks], static_cast<std::uint64_t>(stamp.stack));
        putNumber(columns_[Blocks], stepTo(static_cast<std::uint64_t>(block->block), memory_.lastAllocated));
        putNumber(columns_[Sizes], block->bytes);
        putNumber(columns_[Addresses],
                  stepTo(block->address / addressGrain, memory_.lastAddressFor(*context, block->bytes)));
    } else if (const auto* freed = event.as<event::Freed>(); freed && isPlain(*freed)) {
        if (!tag({true, stamp.process, stamp.thread, SpaceId::None, freed->family})) return false;
        putNumber(columns_[FreeStacks], static_cast<std::uint64_t>(stamp.stack));
        const auto id = static_cast<std::uint64_t>(freed->block);
        putNumber(columns_[Blocks], id == memory_.lastAllocated ? 0 : 1 + stepTo(id, memory_.lastFreed));
    } else {
        return false;
    }
    putNumber(columns_[Times], stepTo(static_cast<std::uint64_t>(stamp.timeNs), memory_.timeNs));
    return true;
}

Result<Bytes> EventPacker::takeChunk(Sequence firstSequence) {
    std::string lengths;
    for (const std::string& column : columns_) putNumber(lengths, column.size());
    std::vector<std::string_view> parts{lengths};
    parts.insert(parts.end(), columns_.begin(), columns_.end());
    Result<Bytes> chunk = memory_.contexts.empty()
                              ? packChunk(ChunkKind::Events, firstSequence, count_, columns_[Records])
                              : packChunk(ChunkKind::PackedEvents, firstSequence, count_, parts);
    for (std::string& column : columns_) column.clear();
    memory_ = {};
    count_ = 0;
    return chunk;
}

Result<std::unique_ptr<EventUnpacker>> EventUnpacker::open(const StoredChunk& chunk) {
    auto unpacker = std::make_unique<EventUnpacker>();
    LS_ASSIGN(unpacker->payload_, chunk.unpack());
    unpacker->left_ = chunk.header.eventCount;
    unpacker->isPacked_ = chunk.header.kind == ChunkKind::PackedEvents;
    unpacker->columns_[Records] = unpacker->payload_;
    if (unpacker->left_ == 0 || unpacker->left_ > unpacker->payload_.size()) return fail(unsoundChunk());
    if (!unpacker->isPacked_) return unpacker;

    std::array<std::uint64_t, PackingMemory::columns> lengths{};
    for (std::uint64_t& length : lengths) length = unpacker->take(Records);
    std::string_view rest = unpacker->columns_[Records];
    for (std::size_t column = 0; column < lengths.size(); ++column) {
        if (lengths[column] > rest.size()) return fail(unsoundChunk());
        unpacker->columns_[column] = rest.substr(0, lengths[column]);
        rest.remove_prefix(lengths[column]);
    }
    if (unpacker->columns_[Tags].size() != unpacker->left_) return fail(unsoundChunk());
    FieldReader contexts(unpacker->columns_[Contexts]);
    while (!contexts.rest().empty() && unpacker->memory_.contexts.size() < mostContexts)
        contexts.read(unpacker->memory_.contexts.emplace_back());
    if (!contexts.ok()) return fail(unsoundChunk());
    return unpacker;
}

std::uint64_t EventUnpacker::take(PackingMemory::Column column) {
    std::string_view& rest = columns_[column];
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && !rest.empty(); shift += 7) {
        const auto byte = static_cast<std::uint8_t>(rest.front());
        rest.remove_prefix(1);
        number |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80) return number;
    }
    isSound_ = false;
    return 0;
}

bool EventUnpacker::unpackFromColumns(std::size_t tag, Event& event) {
    if (tag > memory_.contexts.size()) return false;
    const PackingMemory::Context& context = memory_.contexts[tag - 1];
    event.stamp = {static_cast<std::int64_t>(stepBy(take(Times), memory_.timeNs)), context.process, context.thread,
                   static_cast<StackId>(take(context.isFree ? FreeStacks : AllocationStacks))};
    const std::uint64_t step = take(Blocks);
    if (context.isFree) {
        const NodeId block{step == 0 ? memory_.lastAllocated : stepBy(step - 1, memory_.lastFreed)};
        event.body.emplace<event::Freed>(event::Freed{.block = block, .family = context.family});
        return isSound_;
    }
    auto& block = event.body.emplace<event::Allocated>();
    block.block = NodeId{stepBy(step, memory_.lastAllocated)};
    block.space = context.space;
    block.family = context.family;
    block.bytes = block.requestedBytes = take(Sizes);
    block.address = stepBy(take(Addresses), memory_.lastAddressFor(tag - 1, block.bytes)) * addressGrain;
    return isSound_;
}

Result<void> EventUnpacker::next(Event& event) {
    std::string_view& tags = columns_[Tags];
    const std::size_t tag = isPacked_ ? static_cast<std::uint8_t>(tags[tags.size() - left_]) : 0;
    if (tag == 0) {
        if (columns_[Records].empty()) return fail(unsoundChunk());
        LS_ASSIGN(event, decodeRecord(columns_[Records]));
    } else if (!unpackFromColumns(tag, event)) {
        return fail(unsoundChunk());
    }
    if (--left_ == 0 && !columns_[Records].empty()) return fail(unsoundChunk());
    return {};
}

}  // namespace loaderscope::inline trace
