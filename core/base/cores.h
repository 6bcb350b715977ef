#pragma once

#include <algorithm>
#include <sched.h>
#include <thread>

namespace loaderscope::inline base {

/// Those that this process may run on, whatever quota its control group has.
inline unsigned usableCores() {
    cpu_set_t cores;
    if (::sched_getaffinity(0, sizeof cores, &cores) == 0) return static_cast<unsigned>(CPU_COUNT(&cores));
    return std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace loaderscope::inline base
