#include "core/record/recorder.h"

#include "core/events/sink.h"
#include "core/record/child_process.h"
#include "core/record/log_folder.h"
#include "core/trace/trace_writer.h"

#include <thread>
#include <unistd.h>

namespace loaderscope {
namespace {

constexpr std::chrono::milliseconds drainInterval{20};

/// A program annotates what it likes, so the first event of a kind is the only sign that it is measured.
Evidence evidenceIn(const Event& event) {
    if (event.as<event::Allocated>()) return Evidence::Allocations | Evidence::CheckedMemory;
    if (event.as<event::ObjectCreated>()) return Evidence::Ownership;
    if (event.as<event::LoaderCreated>() || event.as<event::BatchBegan>()) return Evidence::Batches;
    if (event.as<event::SampleRead>() || event.as<event::SampleFailed>()) return Evidence::Samples;
    if (event.as<event::StageBegan>()) return Evidence::Timing;
    if (event.as<event::TensorDescribed>()) return Evidence::Layouts;
    return Evidence::None;
}

void writeOpening(const RecordedProgram& program, Stamp started, StackTable& stacks, TraceWriter& trace) {
    event::SourceDeclared source = program.source;
    if (!program.mainSource.empty()) source.attributes.push_back({"main-source", program.mainSource});
    trace.append(Event(started, std::move(source)));
    const std::chrono::nanoseconds sinceEpoch = std::chrono::system_clock::now().time_since_epoch();
    const auto unixNs = static_cast<std::uint64_t>(sinceEpoch.count() - (monotonicNs() - started.timeNs));
    trace.append(Event(started, event::ClockAnchored{unixNs}));
    trace.append(Event(started, event::SpaceDeclared{SpaceId{LS_LOG_HOST_SPACE}, SpaceKind::Host, "Host"}));
    if (!program.mainSource.empty()) stacks.keepSource("/" / program.sources.compiledAs / program.mainSource);
    trace.append(Event(started, event::ProcessStarted{program.command, static_cast<std::uint32_t>(::getpid())}));
}

}  // namespace

Result<event::ProcessEnded> recordAnnotatedProgram(const RecordedProgram& program, TraceWriter& trace,
                                                   const std::stop_token& stop) {
    LS_ASSIGN(LogFolder logs, LogFolder::create());
    std::vector<std::string> environment = program.environment;
    environment.push_back(logs.environmentEntry());
    const std::int64_t startedNs = monotonicNs();
    LS_ASSIGN(ChildProcess child, ChildProcess::start(program.command, std::move(environment)));

    StackTable stacks(program.sources, trace);
    writeOpening(program, {startedNs, child.id()}, stacks, trace);
    Evidence declared = Evidence::None;
    const auto append = [&](const Event& event) {
        if (event.as<event::ProcessStarted>() && event.stamp.process == child.id()) return;
        if (const Evidence shown = evidenceIn(event); !covers(declared, shown)) {
            declared = declared | shown;
            trace.append(Event({event.stamp.timeNs}, event::SourceDeclared{.evidence = shown}));
        }
        trace.append(event);
    };

    while (!child.end() && !stop.stop_requested()) {
        LS_TRY(logs.drain(stacks, append));
        LS_TRY(trace.flush());
        std::this_thread::sleep_for(drainInterval);
    }
    child.kill();
    LS_TRY(logs.drain(stacks, append));
    const Stamp ended{monotonicNs(), child.id()};
    for (const event::EventsLost& loss : logs.losses()) trace.append(Event(ended, loss));
    trace.append(Event(ended, *child.end()));
    LS_TRY(trace.finish());
    return *child.end();
}

}  // namespace loaderscope
