#pragma once

#include "core/record/event_delay.h"
#include "core/record/gpu_spaces.h"
#include "core/record/process_log.h"
#include "core/record/recording_context.h"

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <set>

namespace loaderscope {

/// The GPU's side of a recording. A PyTorch process hands over its allocator's history in pieces, each a small snapshot
/// in the log folder, and all other events wait in `delay` until the piece that covers their time has come.
class GpuRecording {
public:
    GpuRecording(RecordingContext& context, EventDelay& delay, std::filesystem::path logFolder);
    ~GpuRecording();

    static bool reads(const LogRecord& record);
    /// False if the record is malformed.
    bool translate(const LogRecord& record, const Occasion& occasion);
    /// The process will hand over no more.
    void close(std::uint32_t process);
    /// Takes the monitor's readings, and lets out the events that need wait no longer.
    void poll(const std::set<std::uint32_t>& processes);
    /// Nothing is held from now on.
    void finish();

private:
    class Process;

    void updateHold(std::int64_t nowNs);

    RecordingContext& context_;
    EventDelay& delay_;
    std::filesystem::path logFolder_;
    GpuSpaces spaces_;
    std::map<std::uint32_t, std::unique_ptr<Process>> processes_;
};

}  // namespace loaderscope
