#pragma once

#include <functional>

namespace loaderscope {

struct Event;

/// Where a recording's events go, in order.
using EventOut = std::function<void(const Event&)>;

}  // namespace loaderscope
