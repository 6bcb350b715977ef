#pragma once

#include "core/trace/state/state.h"

namespace loaderscope::inline trace {

std::string encodeCheckpoint(const State& state);

/// Absent if the checkpoint is malformed or holds another release's idea of a State. Events can always be replayed
/// instead, so that only costs time.
std::optional<State> decodeCheckpoint(std::string_view payload);

}  // namespace loaderscope::inline trace
