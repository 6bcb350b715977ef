#include "core/sources/record/recording.h"

#include "core/sources/record/launch/command_names.h"
#include "core/sources/record/logs/log_fields.h"
#include "core/sources/record/rounded_times.h"
#include "core/trace/events/sink.h"

#include <atomic>
#include <csignal>
#include <ranges>
#include <thread>
#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

constexpr std::uint64_t smallestBlockBytes = 4096;
constexpr std::int64_t hangNs = 30'000'000'000;
constexpr std::int64_t hangWhenStoppedNs = 1'500'000'000;
constexpr std::int64_t minSuspensionNs = 500'000'000;

constexpr Evidence interceptedEvidence =
    Evidence::Allocations | Evidence::CheckedMemory | Evidence::FreeFamilies | Evidence::Aliases | Evidence::Signals;
constexpr Evidence injectedEvidence = interceptedEvidence | Evidence::Processes;

Result<FirstProcess> startProcess(const RecordedProgram& program, const std::filesystem::path& logFolder) {
    if (program.isBlock()) return FirstProcess();
    LS_ASSIGN(std::vector<std::string> environment, environmentFor(program, logFolder));
    LS_ASSIGN(ChildProcess child, ChildProcess::start(program.command, std::move(environment)));
    return FirstProcess(std::move(child));
}

}  // namespace

Result<std::unique_ptr<Recording>> Recording::start(RecordedProgram program, EventOut out) {
    const Injection injection = program.injection.value_or(Injection{});
    const ls_pause_control initialControl =
        PauseWatchdog::initialControl(injection.startsPaused, injection.keepsContents);
    // Processes take even ids, and the first two would be the ids of spaces.
    LS_ASSIGN(LogFolder logs,
              LogFolder::create({.ids_taken = 2,
                                 .smallest_block_bytes = injection.allAllocations ? 1 : smallestBlockBytes,
                                 .guards_aliases = injection.guardsAliases,
                                 .reader = injection.isForBlock ? static_cast<std::uint64_t>(::getpid()) : 0,
                                 .backlog = BacklogWatch::initialBacklog(injection.allAllocations),
                                 .pausing = initialControl}));
    LS_ASSIGN(PauseWatchdog pausing, PauseWatchdog::open(logs.path(), initialControl));
    const std::int64_t startedNs = monotonicNs();
    LS_ASSIGN(FirstProcess first, startProcess(program, logs.path()));
    return std::make_unique<Recording>(std::move(program), std::move(out), std::move(logs), std::move(pausing),
                                       std::move(first), startedNs);
}

Recording::Recording(RecordedProgram program, EventOut out, LogFolder logs, PauseWatchdog pausing, FirstProcess first,
                     std::int64_t startedNs)
    : program_(std::move(program)), pauses_(std::move(out)), logs_(std::move(logs)), pausing_(std::move(pausing)),
      first_(std::move(first)), startedNs_(startedNs),
      context_([this](Event&& event) { passOn(event); }, sourcesOf(program_), hookFolder(), program_.keepsSource),
      poller_(context_, [this](std::uint32_t process, int descriptor, const std::filesystem::path& target) {
          const auto log = logOfProcess_.find(process);
          return log == logOfProcess_.end() ? nullptr : openLogs_.at(log->second).openerOf(descriptor, target);
      }) {
    if (!program_.injection) return;
    samples_.emplace(context_, *logs_.control(), logs_.path(), hookFolder());
    if (program_.isBlock()) return;
    stalls_.emplace();
    accountant_.emplace(context_, logs_.path(), [this](std::uint32_t process) {
        const auto log = logOfProcess_.find(process);
        return log == logOfProcess_.end() ? LiveBlocks() : openLogs_.at(log->second).liveBlocks();
    });
}

void Recording::writeOpening() {
    const CallContext start{{startedNs_, first_.id()}};
    event::SourceDeclared source = program_.source;
    if (!program_.mainSource.empty()) source.attributes.push_back({"main-source", program_.mainSource});
    if (program_.injection) std::ranges::move(pausing_.attributes(), std::back_inserter(source.attributes));
    context_.emit(start, std::move(source));
    const std::chrono::nanoseconds sinceEpoch = std::chrono::system_clock::now().time_since_epoch();
    context_.emit(start,
                  event::ClockAnchored{static_cast<std::uint64_t>(sinceEpoch.count() - (monotonicNs() - startedNs_))});
    context_.emit(start, event::SpaceDeclared{SpaceId{LS_LOG_HOST_SPACE}, SpaceKind::Host, "Host"});
    if (!program_.mainSource.empty())
        context_.sources.noteFile(context_.frames.shownPathOf("/" / program_.sources.compiledAs / program_.mainSource));
    context_.emit(start, event::ProcessStarted{program_.command, static_cast<std::uint32_t>(::getpid())});
    if (!program_.injection) return;
    context_.emit(start, event::SpaceDeclared{SpaceId{LS_LOG_SHARED_SPACE}, SpaceKind::Shared, "Shared memory"});
    if (program_.injection->keepsContents) {
        context_.emit(start,
                      event::NoticeGiven{"this trace holds sample contents, as --keep-contents asked; check it before "
                                         "you share it"});
    }
    if (program_.isBlock()) {
        context_.emit(
            start, event::EvidenceMissed{"a `with` block cannot see allocations, GPU memory, crashes or hangs; "
                                         "for those, start the program with `loaderscope record`",
                                         interceptedEvidence | Evidence::GpuMemory | Evidence::Transfers, Extent::Run});
    } else if (!program_.injection->guardsAliases) {
        context_.emit(start, event::EvidenceMissed{"freed memory under a tensor was not guarded; leave out --no-guard",
                                                   Evidence::Aliases, Extent::Run});
    }
}

void Recording::passOn(Event& event) {
    roundTimes(event);
    const std::int64_t timeNs = event.stamp.timeNs;
    if (wasSuspended_ && timeNs - lastEventNs_ >= minSuspensionNs) {
        wasSuspended_ = false;
        pauses_.pass(Event({lastEventNs_}, event::PauseBegan{}));
        pauses_.pass(Event({timeNs}, event::PauseEnded{}));
    }
    lastEventNs_ = std::max(lastEventNs_, timeNs);
    if (const Evidence shown = event.declaration().proves; !covers(declared_, shown)) {
        declared_ = declared_ | shown;
        pauses_.pass(Event({timeNs}, event::SourceDeclared{.evidence = shown}));
    }
    if (const auto* started = event.as<event::ProcessStarted>())
        passOnStart(event.stamp, *started);
    else
        pauses_.pass(event);
    backlog_.observe(event);
    if (!program_.injection) return;
    poller_.observe(event);
    if (stalls_) stalls_->observe(event);
    survivors_.observe(event);
    if (accountant_) accountant_->observe(event);
    samples_->observe(event);
}

void Recording::passOnStart(const Stamp& stamp, event::ProcessStarted started) {
    const bool needsStartUp =
        program_.injection && !started.isForked && !(program_.isBlock() && stamp.process == first_.id());
    const auto skipped = needsStartUp ? whyHookIsSkipped(started.command) : std::nullopt;
    started.command = namesInCommand(started.command);
    pauses_.pass(Event(stamp, std::move(started)));
    if (skipped) pauses_.pass(Event(stamp, *skipped));
    if (isReachable(stamp.process) || std::exchange(hasForeignProcesses_, true)) return;
    pauses_.pass(Event(stamp, event::EvidenceMissed{"processes in a PID namespace of their own could not be read from "
                                                    "outside, nor asked where they stand; run `loaderscope record` "
                                                    "inside the container",
                                                    Evidence::Processes}));
}

bool Recording::noteNode(const LogRecord& record) {
    const auto seen = decodeAs<logged::NodeSeen>(record);
    if (!seen) return false;
    const auto [node, nodes] = *seen;
    // A recorder that the same launcher has started has one rank, and not a whole node.
    if (node_ || std::getenv("GROUP_RANK") || std::getenv("CROSS_RANK")) return true;
    node_ = node;
    context_.emit(
        {}, event::SourceDeclared{.attributes = {{"node", std::to_string(node)}, {"nodes", std::to_string(nodes)}}});
    return true;
}

void Recording::passOnDeferred(std::int64_t upToNs) {
    while (gpus_.hasReadingBy(upToNs)) {
        const auto processes = std::views::keys(logOfProcess_);
        gpus_.deferReading({processes.begin(), processes.end()});
    }
    for (std::deque<Event>& waiting = context_.deferred; !waiting.empty() && waiting.front().stamp.timeNs <= upToNs;
         waiting.pop_front()) {
        const std::uint32_t process = waiting.front().stamp.process;
        if (process == 0 || logOfProcess_.contains(process)) passOn(waiting.front());
    }
}

bool Recording::readRecord(std::uint64_t log, const LogRecord& record) {
    passOnDeferred(record.header.time_ns);
    const Stamp stamp{record.header.time_ns, record.header.process};
    if (isOfKind<event::ProcessStarted>(record) && !openLogs_.contains(log)) {
        closeLogOf(stamp);
        openLogs_.try_emplace(log, context_, gpus_);
        logOfProcess_[stamp.process] = log;
        const bool isFirst = !std::exchange(hasLogs_, true);
        if (isFirst && program_.injection) context_.emit({stamp}, event::SourceDeclared{.evidence = injectedEvidence});
        if (isFirst && stamp.process == first_.id()) return true;
    }
    if (Accountant::isCensusRecord(record)) return !accountant_ || accountant_->take(record);
    if (isOfKind<logged::NodeSeen>(record)) return noteNode(record);
    if (isOfKind<logged::ChildEnded>(record)) {
        const auto ended = decodeAs<logged::ChildEnded>(record);
        if (ended) endProcess({stamp.timeNs, processNamedBy(record, ended->process)}, {ended->exitCode, ended->signal});
        return ended.has_value();
    }
    const auto open = openLogs_.find(log);
    return open == openLogs_.end() || open->second.translate(record);
}

void Recording::closeLogOf(const Stamp& stamp) {
    const auto log = logOfProcess_.extract(stamp.process);
    if (!log) return;
    openLogs_.extract(log.mapped()).mapped().close(stamp);
    logs_.retire(log.mapped());
}

void Recording::endProcess(const Stamp& stamp, const event::ProcessEnded& end) {
    // The first process's memory is left as it was, to be looked at.
    if (stamp.process == first_.id() || !logOfProcess_.contains(stamp.process)) return;
    // A kill for want of memory shows only in the control group's count.
    if (end.signal == unsigned{SIGKILL}) context_.emit({{stamp.timeNs}}, poller_.readMachine());
    context_.emit({stamp}, end);
    closeLogOf(stamp);
}

Result<bool> Recording::advance() {
    if (!std::exchange(hasOpened_, true)) writeOpening();
    if (isAbandoned_) return true;
    const std::optional<Error> overflow = whyLogsOverflowed(logs_);
    const std::int64_t nowNs = monotonicNs();
    if (samples_) samples_->poll();
    if (program_.injection && !end()) gpus_.poll();
    LS_ASSIGN(const bool isLevel,
              logs_.drain([this](std::uint64_t log, const LogRecord& record) { return readRecord(log, record); }));
    backlog_.look(logs_, context_);
    // The silence that follows would pass for a hang.
    if (overflow) return isLevel ? Result<bool>(fail(*overflow)) : false;
    if (isLevel) {
        passOnDeferred(nowNs);
        for (const auto& [process, end] : std::exchange(foundDead_, {}))
            endProcess({endedNs_ != 0 ? endedNs_ : nowNs, process}, end);
    }
    if (!program_.injection || end()) return isLevel;
    foundDead_.merge(poller_.poll());
    if (isLevel && accountant_) {
        accountant_->poll();
        std::atomic_ref(logs_.control()->workers_growth_bytes) = accountant_->mostWorkersGrowthBytes();
    }
    if (isLevel && !pauses_.isPaused()) probeThreadsSilentFor(hangNs);
    heedWindow();
    return isLevel;
}

const std::optional<event::ProcessEnded>& Recording::end() {
    if (endedNs_ == 0 && first_.end()) endedNs_ = monotonicNs();
    return first_.end();
}

bool Recording::probeThreadsSilentFor(std::int64_t silenceNs) {
    return stalls_ && stalls_->probeThreadsSilentFor(silenceNs);
}

void Recording::heedWindow() {
    pausing_.look();
    if (!pausing_.takeEndRequest()) return;
    const int signal = std::exchange(wasAskedToEnd_, true) ? SIGKILL : SIGTERM;
    noteStop({static_cast<std::uint32_t>(signal)});
    signalAllProcesses(signal);
}

void Recording::noteStop(event::StopRequested request) {
    constexpr std::chrono::milliseconds timeToAnswer{200};
    wasToldToStop_ = true;
    if (isAbandoned_) return;
    const std::int64_t nowNs = monotonicNs();
    context_.defer({{nowNs}}, request);
    pausing_.release();
    // Who is stuck is known only once the logs have been read, but the signal must not wait for long.
    for (bool isLevel = false; !isLevel; isLevel = advance().value_or(true)) {
        if (monotonicNs() - nowNs > hangWhenStoppedNs) return;
    }
    if (!pauses_.isPaused() && probeThreadsSilentFor(hangWhenStoppedNs)) std::this_thread::sleep_for(timeToAnswer);
}

void Recording::signalAllProcesses(int signal) {
    first_.signal(signal);
    for (const auto& [process, log] : logOfProcess_) {
        if (process != first_.id() && isReachable(process) && !isAbandoned_)
            ::kill(static_cast<pid_t>(process), signal);
    }
}

void Recording::abandon() {
    isAbandoned_ = true;
    logs_.stop();
}

Result<event::ProcessEnded> Recording::finish() {
    first_.finish();
    if (isAbandoned_) return *first_.end();
    logs_.stop();
    end();
    const CallContext ended{{endedNs_, first_.id()}};
    for (bool isLevel = false; !isLevel;) {
        LS_ASSIGN(isLevel, advance());
    }
    for (const event::EventsLost& loss : logs_.losses()) context_.emit(ended, loss);
    if (program_.injection && !hasLogs_) {
        context_.emit(ended, event::EvidenceMissed{"the recorder's library could not be loaded into the program, which "
                                                   "must be dynamically linked against glibc and not set-user-ID",
                                                   injectedEvidence, Extent::Run});
    }
    if (std::error_code ignored; std::filesystem::exists(logs_.path() / LS_LOG_ELSEWHERE_FILE, ignored)) {
        context_.emit(ended, event::EvidenceMissed{"processes on other machines were not recorded; put `loaderscope "
                                                   "record` after the launcher, so that each machine runs its own",
                                                   injectedEvidence | Evidence::Batches});
    }
    backlog_.finish(logs_, context_);
    const bool hasExited = program_.injection && !program_.isBlock();
    // Nobody means a program to go on after telling it to stop.
    if (const auto gap = hasExited && !wasToldToStop_ ? survivors_.gap(logs_.path()) : std::nullopt)
        context_.emit(ended, *gap);
    if (hasExited) poller_.readLeftovers();
    context_.emit(ended, *first_.end());
    return *first_.end();
}

}  // namespace loaderscope::inline sources
