#pragma once

#include "core/trace/events/event.h"

#include <functional>

namespace loaderscope::inline sources {

/// Where a recording's events go, in order.
using EventOut = std::function<void(const Event&)>;
/// Likewise, for one that may change them.
using NewEventOut = std::function<void(Event&&)>;

}  // namespace loaderscope::inline sources
