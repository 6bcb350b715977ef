#include "core/engine/device/device.h"

#include <charconv>
#include <fmt/format.h>

namespace loaderscope::inline engine {
namespace {

std::optional<int> cudaIndexIn(std::string_view setting) {
    constexpr std::string_view prefix = "cuda:";
    if (setting == "cuda") return 0;
    if (!setting.starts_with(prefix)) return {};
    int index = 0;
    const char* const end = setting.data() + setting.size();
    const auto [stop, problem] = std::from_chars(setting.data() + prefix.size(), end, index);
    if (problem != std::errc{} || stop != end || index < 0) return {};
    return index;
}

}  // namespace

Result<std::shared_ptr<Device>> openDevice(std::string_view setting, std::uint64_t simulatedGpuBytes) {
    if (setting == "cpu") return openHostDevice();
    if (const auto index = cudaIndexIn(setting)) return openCudaDevice(*index);
    if (setting == "auto") {
        if (auto gpu = openCudaDevice(0)) return gpu;
    } else if (setting != "simulated") {
        return fail({.cause = fmt::format("there is no device called {:?}", setting),
                     .fix = "choose auto, cpu, simulated, cuda, or cuda:N with a GPU's number"});
    }
    if (simulatedGpuBytes == 0) {
        return fail({.cause = "the simulated GPU has no memory", .fix = "give it a capacity, such as 24 GiB"});
    }
    return openSimulatedGpu(simulatedGpuBytes);
}

}  // namespace loaderscope::inline engine
