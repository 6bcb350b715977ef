#include "core/record/gpu_spaces.h"

#include "core/base/units.h"
#include "core/events/sink.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <utility>

namespace loaderscope {
namespace {

bool hasLoadedCudaDriver(std::uint32_t process) {
    std::ifstream maps(fmt::format("/proc/{}/maps", process));
    for (std::string line; std::getline(maps, line);) {
        if (line.find("/libcuda.so") != std::string::npos) return true;
    }
    return false;
}

}  // namespace

GpuSpaces::GpuSpaces(RecordingContext& context)
    : context_(context), watcher_([this](std::shared_ptr<const GpuReadings> readings) {
          const std::lock_guard lock(mutex_);
          unread_ = std::move(readings);
      }) {}

SpaceId GpuSpaces::claim(std::uint32_t cudaIndex, const std::string& uuid, std::uint64_t totalBytes,
                         std::uint32_t process) {
    auto space =
        std::ranges::find_if(spaces_, [&](const Space& any) { return !any.claimed && any.declared.uuid == uuid; });
    if (space == spaces_.end()) space = spaces_.insert(space, {{.space = static_cast<SpaceId>(context_.newNode())}});
    std::string name = fmt::format("GPU {}", cudaIndex);
    if (std::ranges::any_of(spaces_, [&](const Space& any) { return any.claimed && any.declared.name == name; }))
        name += fmt::format(" of process {}", process);
    *space = {{space->declared.space, SpaceKind::Gpu, std::move(name), totalBytes, false, uuid}, true};
    context_.emit({}, space->declared);
    return space->declared.space;
}

void GpuSpaces::noteSettings(SpaceId id, const std::string& allocatorSettings) {
    for (Space& space : spaces_) {
        if (space.declared.space == id &&
            std::exchange(space.declared.allocatorSettings, allocatorSettings) != allocatorSettings)
            context_.emit({}, space.declared);
    }
}

bool GpuSpaces::isUsedBy(const GpuReading& gpu, const std::set<std::uint32_t>& processes) {
    constexpr std::uint64_t leastContextBytes = 64 * MiB;
    const auto isOurs = [&](const GpuProcess& process) { return processes.contains(process.pid); };
    if (gpu.processes && std::ranges::any_of(*gpu.processes, isOurs)) return true;
    // In a container the driver may list no process, or the host's numbers for them.
    std::uint64_t& levelBytes = firstUsedBytes_.emplace(*gpu.uuid, *gpu.usedBytes).first->second;
    if (*gpu.usedBytes < levelBytes + leastContextBytes) return false;
    levelBytes = *gpu.usedBytes;
    return std::ranges::any_of(processes, hasLoadedCudaDriver);
}

void GpuSpaces::poll(const std::set<std::uint32_t>& processes) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const GpuReadings> readings = std::exchange(unread_, nullptr);
    lock.unlock();
    if (!readings || !*readings) return;
    const Occasion now{{monotonicNs()}};
    for (const GpuReading& gpu : **readings) {
        if (!gpu.uuid || !gpu.usedBytes) continue;
        const auto isThisGpu = [&](const Space& space) { return space.declared.uuid == gpu.uuid; };
        if (std::ranges::none_of(spaces_, isThisGpu) && isUsedBy(gpu, processes)) {
            spaces_.push_back({{static_cast<SpaceId>(context_.newNode()), SpaceKind::Gpu,
                                fmt::format("GPU {}", gpu.index), gpu.totalBytes, false, *gpu.uuid}});
            context_.emit({}, spaces_.back().declared);
        }
        for (const Space& space : spaces_) {
            if (!isThisGpu(space)) continue;
            context_.defer(
                now, event::CounterRead{event::CounterRead::deviceUsedBytes, space.declared.space, *gpu.usedBytes});
            if (gpu.utilisation) {
                context_.defer(now,
                               event::CounterRead{event::CounterRead::deviceBusyPercent, space.declared.space,
                                                  static_cast<std::uint64_t>(std::lround(*gpu.utilisation * 100))});
            }
        }
    }
}

}  // namespace loaderscope
