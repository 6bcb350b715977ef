#pragma once

#include "core/trace/file/event_packing.h"

namespace loaderscope::inline trace {

/// Reads the two kinds of chunk in which version 1 of the format has its events.
std::unique_ptr<EventUnpacker> makeVersion1Unpacker();

}  // namespace loaderscope::inline trace
