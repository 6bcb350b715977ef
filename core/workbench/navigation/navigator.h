#pragma once

#include "core/workbench/navigation/head_tracker.h"
#include "core/workbench/navigation/player.h"
#include "core/workbench/navigation/program_stepper.h"

#include <deque>

namespace loaderscope::inline workbench {

/// An update is the batches of one optimizer step, or one batch where no model is seen.
enum class StepUnit { Batch, Update, Sample, Event };
enum class Direction { Back, Forward };

/// Carries out the user's moves. One that goes past the head asks the supply for more events, and waits for a later
/// advance().
class Navigator {
public:
    /// `verdict` is kept up to date by the caller.
    Navigator(RunIndex& run, const Verdict& verdict, EventSupply& supply)
        : run_(run), supply_(supply), cursor_(run, verdict) {}

    void step(StepUnit unit, Direction direction);
    /// To that batch, or the nearest one that the run has, and there to that slot.
    void goToBatch(std::uint64_t number, std::optional<std::uint32_t> slot = {});
    void goToNewestBatch();
    void seekTime(std::int64_t timeNs);
    void seekEvent(Sequence sequence);
    /// A batch or a finding also moves the cursor.
    void select(const Selection& selection);
    /// Selects a node, and moves the cursor into its life.
    void reveal(NodeId node);
    /// A program under control is itself let go or held.
    void setPlaying(bool playing);
    void setBreakpoints(const Breakpoints& breakpoints);
    /// Steps go to the batches of that one of a rank's loaders, or of any.
    void followLoader(std::optional<std::uint32_t> loader);

    /// Call whenever the supply has got control of a program.
    void noteNewProgram();
    /// Keeps the cursor on the newest event, until it is moved.
    void trackHead();

    /// Carries out the moves that have become possible. Returns whether anything changed.
    bool advance();

    const Cursor& cursor() const { return cursor_; }
    const Breakpoints& breakpoints() const { return watch_.breakpoints; }
    bool moreMayCome() const { return !run_.caughtUp() || supply_.isGrowing() || supply_.canGoOn(); }
    /// Without them, a step is an event, and playing goes by time.
    bool hasBatches() const { return !run_.history().deliveries().empty() || moreMayCome(); }
    bool playing() const;
    bool lagsBehindHead() const { return tracker_.lags(); }
    bool waiting() const { return !moves_.empty(); }
    /// Why playing or the last move stopped, if that needs saying.
    const std::string& notice() const { return notice_; }

private:
    /// Returns false while the events it needs are still to come.
    using Move = std::function<bool()>;

    void begin(Move move);
    void stopMoving();
    void giveUpMoves();
    void stopAt(const Stop& stop);
    bool stepBatch(Direction direction);
    /// `origin` is the batch that the step has set out from, once it has.
    bool stepUpdate(Direction direction, BatchId& origin);
    bool areOfOneUpdate(const BatchLife& earlier, const BatchLife& later) const;
    bool stepSample(Direction direction);
    bool stepEvent(Direction direction);
    bool reachBatch(std::uint64_t number);
    bool playOn();
    bool watchProgram();

    RunIndex& run_;
    EventSupply& supply_;
    Cursor cursor_;
    BreakpointWatch watch_;
    Player player_{cursor_, watch_};
    HeadTracker tracker_{cursor_};
    ProgramStepper program_{supply_, cursor_, watch_};
    std::deque<Move> moves_;
    std::string notice_;
    bool isReplaying_ = false;
};

}  // namespace loaderscope::inline workbench
