#include "core/sources/record/gpu/gpu_spaces.h"

#include "core/trace/events/sink.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <utility>

namespace loaderscope::inline sources {
namespace {

bool hasLoadedCudaDriver(std::uint32_t process) {
    std::ifstream maps(fmt::format("/proc/{}/maps", process));
    for (std::string line; std::getline(maps, line);) {
        if (line.find("/libcuda.so") != std::string::npos) return true;
    }
    return false;
}

/// Inside a container the driver may give the host's numbers for processes, and one of those may equal one of ours.
bool isUsedBy(const GpuReading& gpu, const std::set<std::uint32_t>& processes) {
    return gpu.processes && std::ranges::any_of(*gpu.processes, [&](const GpuProcess& process) {
               return processes.contains(process.pid) && hasLoadedCudaDriver(process.pid);
           });
}

/// The only process on a GPU that ours is known to use is ours, whatever number the driver gives it.
std::optional<std::uint64_t> bytesUsedBy(std::uint32_t process, const GpuReading& gpu) {
    if (!gpu.processes) return std::nullopt;
    if (gpu.processes->size() == 1) return gpu.processes->front().usedBytes;
    const auto found = std::ranges::find(*gpu.processes, process, &GpuProcess::pid);
    return found == gpu.processes->end() ? std::nullopt : found->usedBytes;
}

}  // namespace

GpuSpaces::GpuSpaces(RecordingContext& context)
    : context_(context), watcher_([this](const std::shared_ptr<const GpuReadings>& readings) {
          if (!*readings) return;
          TimedReading reading{monotonicNs(), **readings};
          const std::lock_guard lock(mutex_);
          unread_ = std::move(reading);
      }) {}

event::SpaceDeclared GpuSpaces::claim(event::SpaceDeclared wanted, std::uint32_t process) {
    if (std::ranges::any_of(spaces_, [&](const Space& any) { return any.claimed && any.declared.name == wanted.name; }))
        wanted.name += fmt::format(" of process {}", process);
    auto space = std::ranges::find_if(
        spaces_, [&](const Space& any) { return !any.claimed && any.declared.uuid == wanted.uuid; });
    if (space == spaces_.end()) space = spaces_.insert(space, {{.space = static_cast<SpaceId>(context_.newNode())}});
    wanted.space = space->declared.space;
    *space = {wanted, true, process};
    context_.emit({}, wanted);
    return wanted;
}

SpaceId GpuSpaces::pinned() {
    if (pinned_ == SpaceId::None) {
        pinned_ = static_cast<SpaceId>(context_.newNode());
        context_.emit({}, event::SpaceDeclared{pinned_, SpaceKind::Pinned, "Pinned"});
    }
    return pinned_;
}

void GpuSpaces::poll() {
    const std::lock_guard lock(mutex_);
    if (auto reading = std::exchange(unread_, std::nullopt)) waiting_.push_back(std::move(*reading));
}

void GpuSpaces::deferReading(const std::set<std::uint32_t>& processes) {
    const TimedReading reading = std::move(waiting_.front());
    waiting_.pop_front();
    const CallContext now{{reading.timeNs}};
    for (const GpuReading& gpu : reading.gpus) {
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
            if (const auto bytes = processes.contains(space.process) ? bytesUsedBy(space.process, gpu) : std::nullopt)
                context_.defer(now,
                               event::CounterRead{event::CounterRead::processUsedBytes, space.declared.space, *bytes});
            if (gpu.utilisation) {
                context_.defer(now,
                               event::CounterRead{event::CounterRead::deviceBusyPercent, space.declared.space,
                                                  static_cast<std::uint64_t>(std::lround(*gpu.utilisation * 100))});
            }
        }
    }
}

}  // namespace loaderscope::inline sources
