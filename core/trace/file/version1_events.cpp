#include "core/trace/file/version1_events.h"

#include "core/trace/events/codec.h"
#include "core/trace/events/field_codec.h"

#include <array>

namespace loaderscope::inline trace {
namespace {

class Version1Unpacker final : public EventUnpacker {
public:
    Result<void> enter(const StoredChunk& chunk) override {
        if (!payload_.empty()) return fail(unsoundChunk());  // Nothing continues these chunks.
        LS_ASSIGN(payload_, chunk.unpack());
        left_ = chunk.header.eventCount;
        records_ = payload_;
        if (left_ == 0 || left_ > payload_.size()) return fail(unsoundChunk());
        if (chunk.header.kind == ChunkKind::Version1Columns && !findColumns()) return fail(unsoundChunk());
        return {};
    }

    Result<void> next(Event& event) override {
        const std::size_t tag = tags_.empty() ? 0 : static_cast<std::uint8_t>(tags_[tags_.size() - left_]);
        if (tag == 0) {
            if (records_.empty()) return fail(unsoundChunk());
            LS_ASSIGN(event, decodeRecord(records_));
        } else if (tag > contexts_.size() || !unpackBlock(tag - 1, event)) {
            return fail(unsoundChunk());
        }
        if (--left_ == 0 && !records_.empty()) return fail(unsoundChunk());
        return {};
    }

private:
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
    static constexpr std::size_t mostContexts = 255;
    static constexpr std::uint64_t addressGrain = 8;

    /// All that a run of allocations, or of frees, has in common.
    struct Context {
        bool isFree = false;
        std::uint32_t process = 0;
        std::uint32_t thread = 0;
        SpaceId space{};
        AllocatorFamily family = AllocatorFamily::Unknown;
        LOADERSCOPE_FIELDS(isFree, process, thread, space, family)
    };

    bool findColumns() {
        FieldReader reader(payload_);
        std::array<std::size_t, Addresses + 1> lengths{};
        for (std::size_t& length : lengths) reader.read(length);
        for (std::size_t index = 0; index < lengths.size(); ++index)
            columns_[index] = FieldReader(reader.readBytes(lengths[index]));
        records_ = columns_[Records].rest();
        tags_ = columns_[Tags].rest();
        while (!columns_[Contexts].rest().empty() && contexts_.size() < mostContexts)
            columns_[Contexts].read(contexts_.emplace_back());
        return reader.ok() && columns_[Contexts].ok() && tags_.size() == left_;
    }

    std::uint64_t take(Column column) {
        std::uint64_t number = 0;
        columns_[column].read(number);
        isSound_ = isSound_ && columns_[column].ok();
        return number;
    }

    static std::uint64_t stepBy(std::uint64_t step, std::uint64_t& last) {
        return last += static_cast<std::uint64_t>(protozero::decode_zigzag64(step));
    }

    bool unpackBlock(std::size_t contextNumber, Event& event) {
        const Context& context = contexts_[contextNumber];
        event.stamp = {static_cast<std::int64_t>(stepBy(take(Times), timeNs_)), context.process, context.thread,
                       static_cast<StackId>(take(context.isFree ? FreeStacks : AllocationStacks))};
        const std::uint64_t step = take(Blocks);
        if (context.isFree) {
            const NodeId block{step == 0 ? lastAllocated_ : stepBy(step - 1, lastFreed_)};
            event.body.emplace<event::Freed>(event::Freed{.block = block, .family = context.family});
            return isSound_;
        }
        auto& block = event.body.emplace<event::Allocated>();
        block.block = NodeId{stepBy(step, lastAllocated_)};
        block.space = context.space;
        block.family = context.family;
        block.bytes = block.requestedBytes = take(Sizes);
        std::uint64_t& last = lastAddresses_[(contextNumber * 61 + (block.bytes + 7) / 16) % lastAddresses_.size()];
        block.address = stepBy(take(Addresses), last) * addressGrain;
        return isSound_;
    }

    std::string payload_;
    std::string_view records_;
    std::string_view tags_;
    std::array<FieldReader, Addresses + 1> columns_;
    std::vector<Context> contexts_;
    std::uint64_t timeNs_ = 0;
    std::uint64_t lastAllocated_ = 0;
    std::uint64_t lastFreed_ = 0;
    std::array<std::uint64_t, 256> lastAddresses_{};
    bool isSound_ = true;
};

}  // namespace

std::unique_ptr<EventUnpacker> makeVersion1Unpacker() {
    return std::make_unique<Version1Unpacker>();
}

}  // namespace loaderscope::inline trace
