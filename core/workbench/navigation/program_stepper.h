#pragma once

#include "core/workbench/navigation/breakpoints.h"
#include "core/workbench/navigation/event_supply.h"

namespace loaderscope::inline workbench {

/// Turns steps and breakpoints into orders for a recorded program. Each does nothing unless the window controls one.
class ProgramStepper {
public:
    ProgramStepper(const EventSupply& supply, const Cursor& cursor, const BreakpointWatch& watch)
        : supply_(supply), cursor_(cursor), watch_(watch) {}

    bool isInControl() const { return controlled() != nullptr; }
    bool isHolding() const;
    /// Whether it runs on its own, as it also does on the way to a followed loader's next batch.
    bool isPlaying() const;

    /// Only later events can meet a breakpoint.
    void watchFromHead() { watchedUpTo_ = cursor_.run().history().head().sequence; }
    void sendBreakpoints();
    void setPlaying(bool playing);
    void runTo(std::uint64_t batchNumber);

    /// Lets one batch through, once until endStep().
    void beginStep();
    bool isStepping() const { return deliveriesBeforeStep_.has_value(); }
    /// Whether it is held again, though perhaps at another rank's or loader's batch.
    bool hasStepEnded() const;
    void endStep() { deliveriesBeforeStep_.reset(); }

    /// A finding or a rise of memory among the new events. The program is then asked to pause.
    std::optional<Stop> pauseAtBreakpoint();
    struct Halt {
        Stop stop;
        std::optional<std::uint32_t> rank;  ///< That has the sample which was waited for.
    };
    /// Given once, when the program has halted by itself at a batch or a sample.
    std::optional<Halt> takeHalt();

private:
    ProgramControl* controlled() const;
    void markLoadedSample();

    const EventSupply& supply_;
    const Cursor& cursor_;
    const BreakpointWatch& watch_;
    std::optional<std::size_t> deliveriesBeforeStep_;
    Sequence watchedUpTo_ = 0;
};

}  // namespace loaderscope::inline workbench
