#pragma once

#include "core/trace/events/process_events.h"
#include "core/trace/events/run_events.h"
#include "core/trace/state/state.h"

namespace loaderscope::inline findings {

inline bool isFailure(const event::ProcessEnded& ended) {
    return ended.signal || ended.exitCode.value_or(0) != 0;
}

/// What is known of one live process of a recorded program.
struct ProcessRecord {
    template <class Kind> struct Seen {
        Kind what;
        Moment at;
    };
    /// A batch that one of its threads is loading.
    struct Loading {
        event::BatchBegan batch;
        std::optional<std::uint64_t> sample;
        std::int64_t lastProgressNs = 0;
    };

    /// "worker 1 (process 4312)", "rank 0 (process 4310)", "process 4310"
    std::string name() const;
    /// The sample that a thread of its was loading when the signal came, or else is loading now.
    std::optional<std::uint64_t> sampleInFlight() const;
    /// Its anonymous memory, less what it had from its parent at a fork.
    std::uint64_t ownBytes() const;

    std::uint32_t id = 0;
    event::ProcessStarted start;
    std::optional<std::uint32_t> worker;
    LoaderId loader{};  ///< The last that it loaded for.
    bool takesBatches = false;
    std::uint64_t samplesLoaded = 0;
    std::map<std::uint32_t, Loading> loading;             ///< By thread.
    std::map<std::string, std::uint32_t> threadsStarted;  ///< By library.
    std::uint32_t parentsThreadsAtFork = 0;

    std::optional<Seen<event::ProcessRead>> reading;
    std::uint64_t inheritedBytes = 0;
    std::int64_t lastIoNs = 0;  ///< When a reading last showed that it had moved bytes.
    double recentCores = 0;     ///< Its use of the processor, over the last second or so.
    /// The newest, unless the process sent that to itself while it handled an earlier one.
    std::optional<Seen<event::SignalReceived>> signal;
    std::optional<Seen<event::FileCallFailed>> failedCall;
};

/// Follows a recorded program's processes. One that has ended is still here until the next event.
class Processes {
public:
    /// `state` already includes the event.
    void apply(const Event& event, const State& state);

    /// Null for one that is unknown or gone.
    const ProcessRecord* find(std::uint32_t process) const;
    const std::map<std::uint32_t, ProcessRecord>& all() const { return live_; }
    const event::MachineRead& machine() const { return machine_; }
    /// Whether the kernel has counted a kill for want of memory shortly before.
    bool hasRunOutOfMemory(const Moment& now) const {
        constexpr std::int64_t recentNs = 30'000'000'000;
        return lastMemoryKillNs_ && now.timeNs - *lastMemoryKillNs_ < recentNs;
    }

private:
    void start(std::uint32_t process, const event::ProcessStarted& started);

    std::map<std::uint32_t, ProcessRecord> live_;
    std::uint32_t ended_ = 0;
    event::MachineRead machine_;
    std::optional<std::int64_t> lastMemoryKillNs_;
};

/// Whether a process that gets this signal has itself gone wrong.
bool isFaultSignal(std::uint32_t signal);

}  // namespace loaderscope::inline findings
