#include "core/findings/evidence/processes.h"

#include "core/findings/evidence/statistics.h"
#include "core/trace/events/event.h"

#include <csignal>
#include <fmt/format.h>

namespace loaderscope::inline findings {
namespace {

void noteReading(ProcessRecord& process, const event::ProcessRead& read, const Moment& now) {
    if (!process.reading || process.reading->what.ioBytes != read.ioBytes) process.lastIoNs = now.timeNs;
    if (!process.reading && process.start.isForked) process.inheritedBytes = read.anonymousBytes;
    if (process.reading) {
        const auto elapsedNs = static_cast<std::uint64_t>(now.timeNs - process.reading->at.timeNs);
        const double cores = shareOf(read.cpuNs - std::min(read.cpuNs, process.reading->what.cpuNs), elapsedNs);
        process.recentCores += (cores - process.recentCores) * std::min(elapsedNs / 5e8, 1.0);
    }
    process.reading = {read, now};
}

void noteSignal(ProcessRecord& process, const event::SignalReceived& received, const Moment& now) {
    constexpr std::int64_t handlingNs = 30'000'000'000;
    const bool isEcho = process.signal && received.sender == process.id && isFaultSignal(process.signal->what.signal) &&
                        now.timeNs - process.signal->at.timeNs < handlingNs;
    if (!isEcho) process.signal = {received, now};
}

void noteLoading(ProcessRecord& process, const Event& event, const Moment& now) {
    if (const auto* began = event.as<event::BatchBegan>()) {
        process.loading[event.stamp.thread] = {*began, std::nullopt, now.timeNs};
        process.loader = began->loader;
        if (!process.takesBatches) process.worker = began->worker;
    } else if (event.as<event::BatchReady>()) {
        process.loading.erase(event.stamp.thread);
    } else if (event.as<event::WaitBegan>()) {
        process.takesBatches = true;
        process.worker.reset();
    } else if (event.as<event::SampleRead>()) {
        ++process.samplesLoaded;
    }
    const auto* began = event.as<event::StageBegan>();
    const auto loading =
        began || event.as<event::StageEnded>() ? process.loading.find(event.stamp.thread) : process.loading.end();
    if (loading == process.loading.end()) return;
    loading->second.lastProgressNs = now.timeNs;
    if (began) loading->second.sample = began->sample;
}

}  // namespace

bool isFaultSignal(std::uint32_t signal) {
    return signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL;
}

std::string ProcessRecord::name() const {
    const std::string rank = start.rank ? fmt::format("rank {}", *start.rank) : "";
    if (worker) return fmt::format("worker {}{}{} (process {})", *worker, rank.empty() ? "" : " of ", rank, id);
    return rank.empty() ? fmt::format("process {}", id) : fmt::format("{} (process {})", rank, id);
}

std::optional<std::uint64_t> ProcessRecord::sampleInFlight() const {
    if (signal && signal->what.sample && isFaultSignal(signal->what.signal)) return signal->what.sample;
    return loading.size() == 1 ? loading.begin()->second.sample : std::nullopt;
}

std::uint64_t ProcessRecord::ownBytes() const {
    return reading ? reading->what.anonymousBytes - std::min(reading->what.anonymousBytes, inheritedBytes) : 0;
}

void Processes::apply(const Event& event, const State& state) {
    if (ended_ != 0) live_.erase(std::exchange(ended_, 0));
    if (event.as<event::Allocated>() || event.as<event::Freed>()) return;
    if (const auto* read = event.as<event::MachineRead>()) {
        if (machine_.memoryKills && read->memoryKills > machine_.memoryKills) lastMemoryKillNs_ = state.now.timeNs;
        machine_ = *read;
    }
    if (const auto* started = event.as<event::ProcessStarted>()) start(event.stamp.process, *started);
    const auto found = live_.find(event.stamp.process);
    if (found == live_.end()) return;

    ProcessRecord& process = found->second;
    if (const auto* read = event.as<event::ProcessRead>())
        noteReading(process, *read, state.now);
    else if (const auto* received = event.as<event::SignalReceived>())
        noteSignal(process, *received, state.now);
    else if (const auto* call = event.as<event::FileCallFailed>())
        process.failedCall = {*call, state.now};
    else if (const auto* thread = event.as<event::ThreadStarted>())
        ++process.threadsStarted[thread->library];
    else if (event.as<event::ProcessEnded>())
        ended_ = process.id;
    else
        noteLoading(process, event, state.now);
}

void Processes::start(std::uint32_t process, const event::ProcessStarted& started) {
    ProcessRecord record{.id = process, .start = started};
    if (const ProcessRecord* parent = started.isForked ? find(started.parent) : nullptr) {
        for (const auto& [library, count] : parent->threadsStarted) record.parentsThreadsAtFork += count;
    }
    live_.insert_or_assign(process, std::move(record));
}

const ProcessRecord* Processes::find(std::uint32_t process) const {
    const auto found = live_.find(process);
    return found == live_.end() ? nullptr : &found->second;
}

}  // namespace loaderscope::inline findings
