#include "core/trace/file/checkpoint.h"

#include "core/trace/events/field_codec.h"

namespace loaderscope::inline trace {
namespace {

/// Raise this whenever State's members or their meaning change.
constexpr std::uint32_t stateRevision = 2;

}  // namespace

std::string encodeCheckpoint(const State& state) {
    std::string payload;
    FieldWriter writer(payload);
    writer.write(stateRevision);
    writer.writeFields(state);
    return payload;
}

std::optional<State> decodeCheckpoint(std::string_view payload) {
    FieldReader reader(payload);
    std::uint32_t revision = 0;
    reader.read(revision);
    if (revision != stateRevision) return std::nullopt;
    State state;
    reader.readFields(state);
    if (!reader.ok()) return std::nullopt;
    return state;
}

std::optional<Result<Bytes>> CheckpointPacker::pack(const State& state) {
    std::string payload = encodeCheckpoint(state);
    if (payload.size() > maxChunkBytes) return std::nullopt;
    if (!base_.empty()) {
        Result<Bytes> changes = packChunkAgainst(base_, ChunkKind::CheckpointChanges, state.eventCount, payload);
        if (!changes || changes->size() < baseChunkBytes_ / 2) return changes;
    }
    Result<Bytes> whole = packChunk(ChunkKind::Checkpoint, state.eventCount, 0, payload);
    base_ = std::move(payload);
    baseChunkBytes_ = whole ? whole->size() : 0;
    return whole;
}

}  // namespace loaderscope::inline trace
