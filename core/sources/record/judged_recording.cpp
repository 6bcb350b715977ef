#include "core/sources/record/judged_recording.h"

#include "core/sources/record/files/recovery.h"
#include "core/trace/events/event.h"

namespace loaderscope::inline sources {

Result<std::unique_ptr<JudgedRecording>> JudgedRecording::start(RecordedProgram program, TraceHome home,
                                                                std::uint64_t limitBytes) {
    auto self = std::make_unique<JudgedRecording>(std::move(home));
    LS_ASSIGN(self->recording_, Recording::start(std::move(program), [run = self.get()](const Event& event) {
                  run->rules_.apply(event);
                  if (run->trace_) run->trace_->append(event);
              }));
    if (Result<BoundedTrace> trace = BoundedTrace::create(self->home_.path(), limitBytes)) {
        self->trace_ = std::move(*trace);
        self->trace_->borrowState(self->rules_.state());
    } else {
        self->giveUp(trace.error());
    }
    return self;
}

bool JudgedRecording::advance() {
    if (trace_) home_.keep(*trace_);
    if (failure_) return true;
    linkLogs();
    const Result<bool> isLevel = recording_->advance();
    if (const Result<void> stored = isLevel ? store() : fail(isLevel.error()); !stored) giveUp(stored.error());
    return isLevel.value_or(true);
}

Result<void> JudgedRecording::store() {
    LS_TRY(trace_->flush());
    if (!trace_->isThinningDue()) return {};
    const Verdict verdict = rules_.verdict();
    keepCitedLines(verdict);
    trace_->append(Event({}, event::VerdictKept{false, verdict}));
    return trace_->startThinning();
}

void JudgedRecording::keepCitedLines(const Verdict& verdict) {
    for (const Finding& finding : verdict.findings) {
        for (const FindingSite& site : finding.sites) {
            if (const StackFrame* frame = rules_.catalog().site(site.at.stack)) recording_->keepSourceLine(*frame);
        }
    }
}

void JudgedRecording::linkLogs() {
    if (linkedPath_ == tracePath()) return;
    linkedPath_ = tracePath();
    linkLogsToTrace(recording_->logFolder(), linkedPath_);
}

void JudgedRecording::renameTrace(const std::filesystem::path& wanted) {
    if (trace_) home_.rename(*trace_, wanted);
    linkLogs();
}

void JudgedRecording::giveUp(Error error) {
    recording_->abandon();
    const Event loss({}, event::EventsLost{0, "the recording stopped early: " + error.cause});
    rules_.apply(loss);
    if (trace_) trace_->append(loss);
    failure_ = std::move(error);
}

Report JudgedRecording::finish() {
    while (recording_->end() && !advance()) {
    }
    if (const Result<event::ProcessEnded> ended = recording_->finish(); !ended) giveUp(ended.error());
    keepCitedLines(rules_.verdict());
    Report report = reportOnRun(rules_);
    if (trace_ && trace_->wasThinned()) trace_->append(Event({}, event::VerdictKept{true, report.verdict}));
    // A thinned trace has its events in other places than the rules saw them.
    const auto verdict = trace_ && !trace_->wasThinned() ? std::optional(report.verdict) : std::nullopt;
    if (const Result<void> closed = trace_ ? trace_->finish(verdict) : Result<void>(); !closed && !failure_)
        failure_ = closed.error();
    if (const Result<void> saved = trace_ ? home_.settle(*trace_) : Result<void>(); !saved) {
        failure_ = saved.error();
        trace_.reset();
    }
    report.cutShort = failure_;
    return report;
}

}  // namespace loaderscope::inline sources
