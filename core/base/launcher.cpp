#include "core/base/launcher.h"

#include <charconv>
#include <cstdlib>
#include <string_view>

namespace loaderscope {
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
    // SLURM_NTASKS would also be set in a batch script, which is no task.
    constexpr std::pair<const char*, const char*> variables[] = {{"RANK", "WORLD_SIZE"},
                                                                 {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                                 {"PMI_RANK", "PMI_SIZE"},
                                                                 {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    for (const auto& [rankName, countName] : variables) {
        const std::optional<std::uint32_t> rank = numberInVariable(rankName);
        const std::optional<std::uint32_t> count = numberInVariable(countName);
        if (rank && count && *rank < *count) return LauncherTask{*rank, *count};
    }
    return std::nullopt;
}

}  // namespace loaderscope
