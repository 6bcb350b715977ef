#pragma once

#include "core/engine/device/gpu_watcher.h"
#include "core/sources/record/recording_context.h"
#include "core/trace/events/memory_events.h"

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace loaderscope::inline sources {

/// The spaces of a recorded program's GPU and pinned memory, and the monitor's figures for its GPUs.
class GpuSpaces {
public:
    explicit GpuSpaces(RecordingContext& context);

    /// Declares a space for one allocator of one process. Returns it with its id, and a name that no other has.
    event::SpaceDeclared claim(event::SpaceDeclared wanted, std::uint32_t process);
    /// One for all processes, like the host's.
    SpaceId pinned();
    /// Picks up the monitor's newest reading. It then waits until the logs have been read up to its time, since it
    /// is compared with what the allocators held at that moment.
    void poll();
    bool hasReadingBy(std::int64_t timeNs) const { return !waiting_.empty() && waiting_.front().timeNs <= timeNs; }
    /// Defers the oldest reading's figures for each GPU that one of the processes uses.
    void deferReading(const std::set<std::uint32_t>& processes);

private:
    struct Space {
        event::SpaceDeclared declared;
        bool claimed = false;  ///< Else only the monitor has seen the program on that GPU.
        std::uint32_t process = 0;
    };

    struct TimedReading {
        std::int64_t timeNs = 0;
        std::vector<GpuReading> gpus;
    };

    RecordingContext& context_;
    std::deque<Space> spaces_;
    SpaceId pinned_{};
    std::deque<TimedReading> waiting_;
    std::mutex mutex_;
    std::optional<TimedReading> unread_;  ///< Only the newest, since the watcher goes on when nobody polls.
    GpuWatcher watcher_;
};

}  // namespace loaderscope::inline sources
