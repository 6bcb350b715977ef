#pragma once

#include "core/device/gpu_watcher.h"
#include "core/events/memory_events.h"
#include "core/record/recording_context.h"

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

namespace loaderscope {

/// The GPUs that a recorded program uses, and the monitor's figures for them.
class GpuSpaces {
public:
    explicit GpuSpaces(RecordingContext& context);

    /// The space of one process's allocator on one device.
    SpaceId claim(std::uint32_t cudaIndex, const std::string& uuid, std::uint64_t totalBytes, std::uint32_t process);
    void noteSettings(SpaceId space, const std::string& allocatorSettings);
    /// Emits the newest readings, if they are new, for each GPU that one of the processes uses.
    void poll(const std::set<std::uint32_t>& processes);

private:
    struct Space {
        event::SpaceDeclared declared;
        bool claimed = false;
    };

    bool isUsedBy(const GpuReading& gpu, const std::set<std::uint32_t>& processes);

    RecordingContext& context_;
    std::deque<Space> spaces_;
    std::map<std::string, std::uint64_t> firstUsedBytes_;  ///< By UUID.
    std::mutex mutex_;
    std::shared_ptr<const GpuReadings> unread_;
    GpuWatcher watcher_;
};

}  // namespace loaderscope
