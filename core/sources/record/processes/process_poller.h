#pragma once

#include "core/sources/record/processes/process_meter.h"
#include "core/sources/record/recording_context.h"

namespace loaderscope::inline sources {

/// Reads a recording's processes from /proc, as often as a small share of the processor allows.
class ProcessPoller {
public:
    /// The stack that opened a process's descriptor to that target, or null.
    using OpenerLookUp =
        std::function<const KnownStack*(std::uint32_t process, int descriptor, const std::filesystem::path&)>;

    ProcessPoller(RecordingContext& context, OpenerLookUp openerOf)
        : context_(context), openerOf_(std::move(openerOf)) {}

    /// Learns of processes, and which are workers.
    void observe(const Event& event);
    /// Takes a round of readings if one is due. Returns the processes that have been found dead since the last call,
    /// whose logs may not have been read to their ends yet.
    std::map<std::uint32_t, event::ProcessEnded> poll();
    event::MachineRead readMachine() const { return machine_.read(); }
    /// After the program's end.
    void readLeftovers();

private:
    struct Watched {
        ProcessMeter meter;
        bool isForked = false;
        bool hasMadeBatch = false;
        std::int64_t missingSinceNs = 0;
    };

    void readProcess(std::uint32_t process, Watched& watched, const ProcessStatus& status, bool followsPages);

    RecordingContext& context_;
    OpenerLookUp openerOf_;
    MachineReader machine_;
    std::map<std::uint32_t, Watched> watched_;
    std::set<std::uint32_t> everWatched_;
    std::uint64_t rounds_ = 0;
    std::int64_t lastRoundNs_ = 0;
    std::int64_t nextRoundNs_ = 0;
    std::int64_t pagesCreditNs_ = 200'000'000;
};

}  // namespace loaderscope::inline sources
