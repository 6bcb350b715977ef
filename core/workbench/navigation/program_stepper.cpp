#include "core/workbench/navigation/program_stepper.h"

#include "core/workbench/program/program_control.h"

namespace loaderscope::inline workbench {

ProgramControl* ProgramStepper::controlled() const {
    ProgramControl* program = supply_.program();
    return program && program->isAttached() ? program : nullptr;
}

bool ProgramStepper::isHolding() const {
    const ProgramControl* program = controlled();
    return program && program->isHolding();
}

bool ProgramStepper::isPlaying() const {
    return isInControl() && (!isHolding() || (isStepping() && cursor_.followedLoader));
}

void ProgramStepper::sendBreakpoints() {
    if (ProgramControl* program = controlled())
        program->setBreakpoints(watch_.breakpoints.onBatch, watch_.breakpoints.onSample);
    markLoadedSample();
}

void ProgramStepper::setPlaying(bool playing) {
    if (ProgramControl* program = controlled(); program && playing)
        program->play(cursor_.followedLoader);
    else if (program)
        program->pause();
}

void ProgramStepper::runTo(std::uint64_t batchNumber) {
    if (ProgramControl* program = controlled()) program->runTo(batchNumber, cursor_.followedLoader);
}

void ProgramStepper::beginStep() {
    ProgramControl* program = controlled();
    if (!program || isStepping()) return;
    deliveriesBeforeStep_ = cursor_.run().history().deliveries().size();
    program->step(cursor_.followedLoader);
}

bool ProgramStepper::hasStepEnded() const {
    const RunIndex& run = cursor_.run();
    return deliveriesBeforeStep_ && run.history().deliveries().size() > *deliveriesBeforeStep_ &&
           run.newestState().paused;
}

/// A worker may have loaded the sample before the breakpoint was set.
void ProgramStepper::markLoadedSample() {
    ProgramControl* program = controlled();
    const std::optional<std::uint64_t> sample = watch_.breakpoints.onSample;
    if (!program || !sample) return;
    const BatchLife* batch = cursor_.run().history().batch(cursor_.run().range().lastBatchWith(*sample));
    if (batch && !batch->delivered && !batch->consumed) program->stopAt(batch->start);
}

std::optional<Stop> ProgramStepper::pauseAtBreakpoint() {
    if (!isInControl()) return std::nullopt;
    markLoadedSample();
    const Sequence after = watchedUpTo_;
    watchFromHead();
    if (isHolding()) return std::nullopt;
    std::optional<Stop> stop = watch_.stopAmong(after, watchedUpTo_, cursor_, BreakpointWatch::Findings::OnlyNew);
    if (!stop) return std::nullopt;
    setPlaying(false);
    stop->notice += " The program is held at its next batch.";
    return stop;
}

std::optional<ProgramStepper::Halt> ProgramStepper::takeHalt() {
    ProgramControl* program = controlled();
    const std::optional<ProgramControl::Stop> stop = program ? program->stop() : std::nullopt;
    const BatchLife* batch = stop ? cursor_.run().history().batch(stop->batch) : nullptr;
    if (!batch || !batch->delivered || !cursor_.run().newestState().paused) return std::nullopt;
    program->forgetStop();
    if (stop->cause == LS_STOP_AT_BATCH) return Halt{Stop::atBatch(batch->start.number)};
    if (stop->cause != LS_STOP_AT_SAMPLE) return Halt{};
    const std::optional<std::uint64_t> sample = watch_.breakpoints.onSample;
    return Halt{sample ? Stop::atSample(*sample) : Stop{}, batch->rank};
}

}  // namespace loaderscope::inline workbench
