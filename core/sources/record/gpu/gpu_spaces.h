#pragma once

#include "core/engine/device/gpu_watcher.h"
#include "core/sources/record/recording_context.h"
#include "core/trace/events/memory_events.h"

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <set>
#include <string>

namespace loaderscope::inline sources {

/// The spaces of a recorded program's GPU and pinned memory, and the monitor's figures for its GPUs.
class GpuSpaces {
public:
    explicit GpuSpaces(RecordingContext& context);

    /// Declares a space for one allocator of one process. Returns it with its id, and a name that no other has.
    event::SpaceDeclared claim(event::SpaceDeclared wanted, std::uint32_t process);
    /// One for all processes, like the host's.
    SpaceId pinned();
    /// Emits the newest readings, if they are new, for each GPU that one of the processes uses.
    void poll(const std::set<std::uint32_t>& processes);

private:
    struct Space {
        event::SpaceDeclared declared;
        bool claimed = false;  ///< Else only the monitor has seen the program on that GPU.
        std::uint32_t process = 0;
    };

    RecordingContext& context_;
    std::deque<Space> spaces_;
    SpaceId pinned_{};
    std::mutex mutex_;
    std::shared_ptr<const GpuReadings> unread_;
    GpuWatcher watcher_;
};

}  // namespace loaderscope::inline sources
