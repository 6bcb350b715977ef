#pragma once

#include "core/base/file.h"
#include "core/engine/memory/allocator_settings.h"
#include "core/trace/events/run_events.h"

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// What torch.cuda.memory._dump_snapshot writes, in any of its generations.
namespace loaderscope::inline sources {

enum class SnapshotAction : std::uint8_t {
    Other,
    Alloc,
    FreeRequested,
    FreeCompleted,
    SegmentAlloc,
    SegmentFree,
    SegmentMap,
    SegmentUnmap,
    OutOfMemory,
};

// A `stack` is an index into Snapshot::stacks.

struct SnapshotEvent {
    std::uint64_t address = 0;  ///< Of a failure: the device's free bytes.
    std::uint64_t bytes = 0;    ///< A block's are as requested.
    std::uint64_t stream = 0;
    std::uint64_t privatePool = 0;
    std::int64_t unixNs = 0;  ///< 0 where the file has no times.
    std::uint32_t stack = 0;
    SnapshotAction action = SnapshotAction::Other;
    bool hasAddress = false;
};

struct SnapshotBlock {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;  ///< 0 where only the request is known.
    std::uint64_t requestedBytes = 0;
    std::uint64_t stream = 0;
    std::uint32_t stack = 0;
    bool pendingFree = false;
};

struct SnapshotSegment {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::uint64_t stream = 0;
    std::uint64_t privatePool = 0;  ///< As in event::SegmentMapped.
    bool small = false;
    bool expandable = false;

    std::uint64_t end() const { return address + bytes; }
};

struct SnapshotDevice {
    /// These two are the state after the last event. Inactive blocks are left out.
    std::vector<SnapshotSegment> segments;
    std::vector<SnapshotBlock> blocks;
    std::vector<const SnapshotEvent*> events;  ///< Oldest first.
};

/// The start or end of a torch.profiler.record_function range.
struct SnapshotAnnotation {
    std::string name;
    bool starts = false;
    std::int64_t unixNs = 0;
};

struct Snapshot {
    std::map<std::uint32_t, SnapshotDevice> devices;  ///< By CUDA index; unused ones are left out.
    AllocatorSettings settings;
    std::vector<SnapshotAnnotation> annotations;
    std::vector<StackFrame> frames;
    /// Indices into `frames`, innermost first. The first stack is empty.
    std::vector<std::vector<std::uint32_t>> stacks;
    std::unique_ptr<const std::deque<SnapshotEvent>> eventStore;
};

/// Is told how much of a job is done, from 0 to 1, and returns whether to go on.
using ImportProgress = std::function<bool(double fraction)>;

/// Reads the file once, from front to back. Nothing in it is executed: a pickle that names a global is refused.
Result<Snapshot> readSnapshot(const File& file, const ImportProgress& progress = {});

}  // namespace loaderscope::inline sources
