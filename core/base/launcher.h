#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace loaderscope::inline base {

/// This process's place among those that one launcher has started.
struct LauncherTask {
    std::uint32_t rank = 0;
    std::uint32_t count = 1;
    std::string job;  ///< The same for all of them, and for no other run's. Empty if the launcher gives none.
};

/// From the variables that torchrun, Open MPI, MPICH or srun set. The innermost of them counts.
std::optional<LauncherTask> launcherTask();

}  // namespace loaderscope::inline base
