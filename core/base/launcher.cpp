#include "core/base/launcher.h"

#include <array>
#include <charconv>
#include <cstdlib>
#include <string_view>

namespace loaderscope::inline base {
namespace {

std::optional<std::uint32_t> numberInVariable(const char* name) {
    const char* value = std::getenv(name);
    const std::string_view text = value ? value : "";
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<LauncherTask> launcherTask() {
    struct Variables {
        const char* rank;
        const char* count;
        std::array<const char*, 2> job{};
    };
    // SLURM_NTASKS would also be set in a batch script, which is no task. torchrun's name for a run may differ by node.
    constexpr Variables launchers[] = {{"RANK", "WORLD_SIZE"},
                                       {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"PMIX_NAMESPACE"}},
                                       {"PMI_RANK", "PMI_SIZE"},
                                       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}}};
    for (const Variables& variables : launchers) {
        const std::optional<std::uint32_t> rank = numberInVariable(variables.rank);
        const std::optional<std::uint32_t> count = numberInVariable(variables.count);
        if (!rank || !count || *rank >= *count) continue;
        LauncherTask task{*rank, *count};
        for (const char* name : variables.job) {
            if (const char* part = name ? std::getenv(name) : nullptr)
                task.job.append(task.job.empty() ? "" : ".").append(part);
        }
        return task;
    }
    return std::nullopt;
}

}  // namespace loaderscope::inline base
