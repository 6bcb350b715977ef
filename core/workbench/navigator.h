#pragma once

#include "core/analysis/batch_detail.h"
#include "core/analysis/run_index.h"
#include "core/analysis/selection.h"

#include <set>

namespace loaderscope {

class LiveRun;
class ProgramControl;

enum class StepUnit { Batch, Sample, Event };
enum class Direction { Back, Forward };

/// Where playing stops.
struct Breakpoints {
    bool onFinding = false;
    std::optional<std::uint64_t> onBatch;
    std::optional<std::uint64_t> onSample;
    std::optional<std::uint64_t> onMemoryBytes;  ///< When a space's allocated bytes rise to this.
    SpaceKind memoryKind = SpaceKind::Gpu;

    bool operator==(const Breakpoints&) const = default;
};

/// Moves a run's one cursor and one selection. A move past the head of a live run or a held program lets that go on,
/// and is carried out by a later advance().
class Navigator {
public:
    /// `live` is null for a stored trace. `verdict` is kept up to date by the caller.
    Navigator(RunIndex& run, const Verdict& verdict, LiveRun* live) : run_(run), verdict_(verdict), live_(live) {}

    void step(StepUnit unit, Direction direction);
    /// To that batch, or the nearest one that the run has.
    void goToBatch(std::uint64_t number);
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

    /// Call again whenever it has attached. It may be null.
    void setProgram(ProgramControl* program);
    /// Whether someone else is still writing the trace.
    void setGrowing(bool isGrowing) { isGrowing_ = isGrowing; }
    /// Keeps the cursor on the newest event, until it is moved.
    void trackHead();

    /// Carries out the moves that have become possible. Returns whether anything changed.
    bool advance();

    const Breakpoints& breakpoints() const { return breakpoints_; }
    /// Without them, a step is an event, and playing goes by time.
    bool hasBatches() const { return !run_.history().deliveries().empty() || moreMayCome(); }
    bool playing() const;
    bool lagsBehindHead() const {
        return tracksHead_ && (showsStandIn_ || run_.cursor() != run_.history().head().sequence);
    }
    std::optional<std::uint32_t> followedLoader() const { return followedLoader_; }
    bool waiting() const { return !moves_.empty(); }
    const Selection& selection() const { return selection_; }
    /// The batch on show: the last one delivered, or that of a sample stepped to. Null before the first batch.
    const BatchDetail* batch() const { return batch_ ? &*batch_ : nullptr; }
    /// How many deliveries lead up to the batch on show, its own included.
    std::size_t position() const;
    /// Why playing or the last move stopped, if that needs saying.
    const std::string& notice() const { return notice_; }

private:
    /// Returns false while the events it needs are still to come.
    using Move = std::function<bool()>;

    void begin(Move move);
    void stopMoving();
    void giveUpMoves();
    bool moreMayCome() const;
    bool awaitDeliveries(std::size_t count);
    void showBatch(BatchId id);
    void moveCursor(Sequence sequence);
    void moveToDelivery(std::size_t position);
    void followCursor();
    void carrySelection();
    bool isStepTarget(const BatchLife& batch) const;
    std::optional<std::size_t> nextStepTarget(std::size_t from) const;
    const BatchLife* deliveryNumbered(std::uint64_t number) const;
    void completeSelection();
    bool stepBatch(Direction direction);
    bool stepSample(Direction direction);
    bool stepEvent(Direction direction);
    bool playOn();
    bool playOnByTime();
    bool stopAtBreakpoint(Sequence after, Sequence upTo);
    void noteFindingsSoFar();

    bool controlsProgram() const;
    void letProgramStep();
    BatchId batchAtHead(bool prefersPreview) const;
    bool keepUpWithHead();
    void markLoadedSample();
    bool watchProgram();

    RunIndex& run_;
    const Verdict& verdict_;
    LiveRun* live_;
    std::deque<Move> moves_;
    Selection selection_;
    std::optional<BatchDetail> batch_;
    std::string notice_;
    Breakpoints breakpoints_;
    bool playing_ = false;
    std::chrono::steady_clock::time_point lastPlayedAt_;
    std::set<std::string> findingsBeforePlaying_;
    std::uint32_t rank_ = 0;  ///< Steps stay with it.
    std::optional<std::uint32_t> followedLoader_;

    ProgramControl* program_ = nullptr;
    bool isGrowing_ = false;
    bool tracksHead_ = false;
    std::size_t deliveriesAtHead_ = 0;
    std::chrono::steady_clock::time_point sawDeliveryAt_;
    bool showsStandIn_ = false;
    std::optional<std::size_t> steppedAt_;  ///< How many deliveries there were as the waiting move let the program go.
    Sequence watchedUpTo_ = 0;
};

}  // namespace loaderscope
