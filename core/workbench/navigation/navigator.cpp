#include "core/workbench/navigation/navigator.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline workbench {

void Navigator::stopMoving() {
    isReplaying_ = cursor_.tracksHead = false;
    notice_.clear();
}

void Navigator::giveUpMoves() {
    moves_.clear();
    program_.endStep();
}

void Navigator::begin(Move move) {
    stopMoving();
    if (cursor_.batch()) giveUpMoves();  // Otherwise the way to the first batch would be given up too.
    moves_.push_back(std::move(move));
    advance();
}

bool Navigator::advance() {
    bool changed = false;
    cursor_.refresh();
    while (!moves_.empty() && moves_.front()()) {
        moves_.pop_front();
        program_.endStep();
        changed = true;
    }
    changed = watchProgram() || changed;
    if (cursor_.tracksHead) return tracker_.keepUp(supply_.program()) || changed;
    return (isReplaying_ && moves_.empty() && playOn()) || changed;
}

void Navigator::step(StepUnit unit, Direction direction) {
    // A key held down at the head of a run must not build up a long backlog.
    constexpr std::size_t maxWaitingMoves = 3;
    if (direction == Direction::Forward && cursor_.tracksHead && program_.isPlaying()) return setPlaying(false);
    if (direction == Direction::Back && program_.isStepping()) giveUpMoves();
    if (moves_.size() >= maxWaitingMoves) return;
    if (moves_.empty()) stopMoving();
    moves_.emplace_back([=, this, origin = BatchId::None]() mutable {
        if (!program_.isStepping()) cursor_.tracksHead = false;
        if (!hasBatches()) return stepEvent(direction);
        if (unit == StepUnit::Update) return stepUpdate(direction, origin);
        if (unit == StepUnit::Sample) return stepSample(direction);
        return unit == StepUnit::Batch ? stepBatch(direction) : stepEvent(direction);
    });
    advance();
}

bool Navigator::stepBatch(Direction direction) {
    const History& history = run_.history();
    const std::size_t current = cursor_.position();
    if (direction == Direction::Back) {
        std::size_t earlier = std::max<std::size_t>(current, 1) - 1;
        while (earlier > 0 && !cursor_.isStepTarget(history.delivery(earlier - 1))) --earlier;
        if (current > 0) cursor_.moveToDelivery(earlier > 0 ? earlier - 1 : current - 1);
        return true;
    }
    supply_.allowBatches(current + 1);
    if (const std::optional<std::size_t> next = cursor_.nextStepTarget(current)) {
        cursor_.moveToDelivery(*next);
        cursor_.tracksHead = program_.isHolding() && !history.delivery(*next).consumed;
        return true;
    }
    if (!moreMayCome()) {
        notice_ = "That was the last batch.";
        return true;
    }
    cursor_.tracksHead |= program_.isInControl();
    program_.beginStep();
    return program_.hasStepEnded();
}

bool Navigator::areOfOneUpdate(const BatchLife& earlier, const BatchLife& later) const {
    const History& history = run_.history();
    const bool hasOptimizer = history.trainingByRank().contains(earlier.rank) || program_.isInControl();
    return hasOptimizer && run_.catalog().measured(Evidence::Model) && earlier.delivered && later.delivered &&
           earlier.start.loader == later.start.loader && !history.hasStepBetween(earlier, later);
}

bool Navigator::stepUpdate(Direction direction, BatchId& origin) {
    const History& history = run_.history();
    if (!cursor_.batch()) return stepBatch(direction);
    if (direction == Direction::Back) {
        stepBatch(direction);
        const BatchLife& last = *history.batch(cursor_.batch()->record.start.batch);
        std::optional<std::size_t> first;
        for (std::size_t position = cursor_.position(); position-- > 0;) {
            if (!cursor_.isStepTarget(history.delivery(position))) continue;
            if (!areOfOneUpdate(history.delivery(position), last)) break;
            first = position;
        }
        if (first) cursor_.moveToDelivery(*first);
        return true;
    }
    if (origin == BatchId::None) origin = cursor_.batch()->record.start.batch;
    while (true) {
        const std::size_t before = cursor_.position();
        if (!stepBatch(direction)) return false;
        const BatchLife& reached = *history.batch(cursor_.batch()->record.start.batch);
        if (cursor_.position() == before || !areOfOneUpdate(*history.batch(origin), reached)) return true;
        program_.endStep();
    }
}

bool Navigator::stepSample(Direction direction) {
    const bool forward = direction == Direction::Forward;
    const Selection& selection = cursor_.selection();
    const BatchDetail* batch = cursor_.batch();
    const bool onSlot = batch && selection.slot && selection.batch == batch->record.start.batch;
    std::size_t slot = !onSlot ? 0 : forward ? *selection.slot + 1 : std::size_t{*selection.slot} - 1;
    if (!batch || slot >= batch->slots.size()) {
        const std::size_t before = cursor_.position();
        if (!stepBatch(direction)) return false;
        batch = cursor_.batch();
        if (!batch || batch->slots.empty()) return true;
        const bool moved = cursor_.position() != before;
        slot = forward == moved ? 0 : batch->slots.size() - 1;
    }
    cursor_.tracksHead = false;
    cursor_.moveToSlot(slot);
    return true;
}

bool Navigator::stepEvent(Direction direction) {
    const bool forward = direction == Direction::Forward;
    if (forward && run_.cursor() + 1 >= run_.eventCount()) {
        supply_.allowBatches(run_.history().deliveries().size() + 1);
        program_.beginStep();
        if (moreMayCome()) return false;
        notice_ = "That was the last event.";
    }
    if (cursor_.selection().kind != Selection::Kind::Node) cursor_.select({});
    cursor_.moveTo(forward ? run_.cursor() + 1 : std::max<Sequence>(run_.cursor(), 1) - 1);
    return true;
}

void Navigator::goToBatch(std::uint64_t number, std::optional<std::uint32_t> slot) {
    begin([=, this] {
        if (!reachBatch(number)) return false;
        if (slot && cursor_.batch()) cursor_.select(Selection::ofSlot(cursor_.batch()->record.start.batch, *slot));
        return true;
    });
}

bool Navigator::reachBatch(std::uint64_t number) {
    const History& history = run_.history();
    const std::size_t count = history.deliveries().size();
    if (const BatchLife* batch = cursor_.deliveryNumbered(number)) {
        cursor_.moveTo(batch->delivered->sequence);
    } else if (count > 0 && number < history.delivery(0).start.number) {
        cursor_.moveToDelivery(0);
    } else if (program_.isInControl()) {
        watch_.noteFindings(cursor_.verdict());
        program_.runTo(number);
        cursor_.tracksHead = true;
    } else if (moreMayCome()) {
        supply_.allowBatches(count + 1);
        return false;
    } else if (count > 0) {
        cursor_.moveToDelivery(count - 1);
        notice_ = fmt::format("The run ends at batch {}.", history.delivery(count - 1).start.number);
    } else if (!run_.catalog().measured(Evidence::Batches) && run_.state().eventCount > 0) {
        cursor_.moveToTime(0);
    } else {
        const std::vector<Finding>& findings = cursor_.verdict().findings;
        cursor_.moveTo(findings.empty() ? history.head().sequence : findings.front().at.sequence);
        notice_ = "The run delivered no batch.";
    }
    return true;
}

void Navigator::goToNewestBatch() {
    if (supply_.isGrowing()) return trackHead();
    begin([this] {
        if (const std::size_t count = run_.history().deliveries().size(); count > 0)
            cursor_.moveToDelivery(count - 1);
        else
            cursor_.moveTo(run_.history().head().sequence);
        return true;
    });
}

void Navigator::seekTime(std::int64_t timeNs) {
    begin([=, this] {
        cursor_.moveToTime(timeNs);
        return true;
    });
}

void Navigator::seekEvent(Sequence sequence) {
    begin([=, this] {
        cursor_.moveTo(sequence);
        return true;
    });
}

void Navigator::reveal(NodeId node) {
    begin([=, this] {
        cursor_.reveal(node);
        return true;
    });
}

void Navigator::select(const Selection& selection) {
    if (cursor_.destinationOf(selection)) {
        stopMoving();
        giveUpMoves();
    }
    cursor_.select(selection);
}

bool Navigator::playing() const {
    return program_.isInControl() ? program_.isPlaying() : isReplaying_ || (supply_.isGrowing() && cursor_.tracksHead);
}

void Navigator::setPlaying(bool playing) {
    stopMoving();
    player_.restart();
    watch_.noteFindings(cursor_.verdict());
    if (playing && cursor_.selection().kind == Selection::Kind::Finding) cursor_.select({});
    program_.setPlaying(playing);
    if (program_.isInControl() || (supply_.isGrowing() && playing))
        trackHead();
    else
        isReplaying_ = playing;
}

bool Navigator::playOn() {
    // The run stays this far ahead of a playing cursor, so that it need not pause after every batch.
    constexpr std::size_t leadBatches = 4;
    supply_.allowBatches(cursor_.position() + leadBatches);
    const Player::Turn turn = hasBatches() ? player_.playBatch(moreMayCome()) : player_.playByTime();
    if (turn.stop) stopAt(*turn.stop);
    return turn.hasMoved || turn.stop;
}

void Navigator::stopAt(const Stop& stop) {
    stopMoving();
    if (stop.sequence) cursor_.moveTo(*stop.sequence);
    if (stop.selection) select(*stop.selection);
    notice_ = stop.notice;
}

void Navigator::setBreakpoints(const Breakpoints& breakpoints) {
    watch_.breakpoints = breakpoints;
    if (program_.isInControl()) watch_.noteFindings(cursor_.verdict());
    program_.sendBreakpoints();
}

void Navigator::followLoader(std::optional<std::uint32_t> loader) {
    cursor_.followedLoader = loader;
    if (!program_.isHolding()) program_.setPlaying(true);
}

void Navigator::noteNewProgram() {
    program_.watchFromHead();
    setBreakpoints(watch_.breakpoints);
}

void Navigator::trackHead() {
    isReplaying_ = false;
    giveUpMoves();
    tracker_.start();
}

bool Navigator::watchProgram() {
    if (const std::optional<Stop> stop = program_.pauseAtBreakpoint()) {
        stopAt(*stop);
        return true;
    }
    const std::optional<ProgramStepper::Halt> halt = program_.takeHalt();
    if (!halt) return false;
    trackHead();
    cursor_.rank = halt->rank.value_or(cursor_.rank);
    tracker_.keepUp(supply_.program());
    if (halt->stop.selection) select(*halt->stop.selection);
    if (!halt->stop.notice.empty()) notice_ = halt->stop.notice;
    return true;
}

}  // namespace loaderscope::inline workbench
