#pragma once

#include "core/trace/events/event.h"

namespace loaderscope::inline sources {

/// To whole microseconds. The digits below are noise, which would be most of a trace.
void roundTimes(Event& event);

}  // namespace loaderscope::inline sources
