#include "core/report/judged_recording.h"

#include "core/analysis/findings/kept_verdict.h"
#include "core/base/atomic_file.h"
#include "core/events/event.h"
#include "core/trace/trace_reader.h"

namespace loaderscope {
namespace {

Result<void> checkReplaceable(const std::filesystem::path& path) {
    std::error_code absent;
    if (const std::uintmax_t bytes = std::filesystem::file_size(path, absent);
        !absent && bytes > 0 && !looksLikeTrace(path))
        return fail({.cause = "it is no trace, and would be replaced",
                     .fix = "choose another name for the output",
                     .file = path});
    LS_TRY(AtomicFile::create(path));
    return {};
}

}  // namespace

Result<std::unique_ptr<JudgedRecording>>
JudgedRecording::start(RecordedProgram program, const std::filesystem::path& path, std::uint64_t limitBytes) {
    LS_TRY(checkReplaceable(path));
    auto self = std::make_unique<JudgedRecording>();
    LS_ASSIGN(self->recording_, Recording::start(std::move(program), [run = self.get()](const Event& event) {
                  run->rules_.apply(event);
                  run->trace_->append(event);
              }));
    if (Result<BoundedTrace> trace = BoundedTrace::create(path, limitBytes))
        self->trace_ = std::move(*trace);
    else
        self->giveUp(trace.error());
    return self;
}

bool JudgedRecording::advance() {
    if (failure_) return true;
    const Result<bool> isLevel = recording_->advance();
    if (const Result<void> stored = isLevel ? store() : fail(isLevel.error()); !stored) giveUp(stored.error());
    return isLevel.value_or(true);
}

Result<void> JudgedRecording::store() {
    LS_TRY(trace_->flush());
    if (!trace_->isFull()) return {};
    trace_->append(Event({}, keepVerdict(rules_.verdict(), false)));
    return trace_->thin();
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
    Report report = reportOnRun(rules_);
    if (trace_ && trace_->wasThinned()) trace_->append(Event({}, keepVerdict(report.verdict, true)));
    // A thinned trace has its events in other places than the rules saw them.
    const std::string verdict = trace_ && !trace_->wasThinned() ? encodeVerdict(report.verdict) : "";
    if (const Result<void> closed = trace_ ? trace_->finish(verdict) : Result<void>(); !closed && !failure_)
        failure_ = closed.error();
    report.cutShort = failure_;
    return report;
}

}  // namespace loaderscope
