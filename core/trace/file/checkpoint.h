#pragma once

#include "core/trace/file/chunk.h"
#include "core/trace/state/state.h"

namespace loaderscope::inline trace {

std::string encodeCheckpoint(const State& state);

/// Absent if the checkpoint is malformed or holds another release's idea of a State. Events can always be replayed
/// instead, so that only costs time.
std::optional<State> decodeCheckpoint(std::string_view payload);

/// Most of a state lasts for the whole run. So a checkpoint is stored as its changes from the last whole one, for as
/// long as that pays.
class CheckpointPacker {
public:
    /// Absent for a state that is too large for a chunk.
    std::optional<Result<Bytes>> pack(const State& state);

private:
    std::string base_;
    std::size_t baseChunkBytes_ = 0;
};

}  // namespace loaderscope::inline trace
