#include "core/trace/file/checkpoint.h"
#include "core/trace/state/state.h"
#include "core/trace/state/undo_log.h"
#include "tests/trace/random_run.h"

#include <random>

namespace loaderscope::test {

class StateTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void pausesAreCutFromTheClock() {
        State state;
        state.apply({{1000}, event::WaitBegan{}});
        state.apply({{1010}, event::PauseBegan{}});
        state.apply({{1030}, event::BatchReady{}});
        state.apply({{9000}, event::PauseEnded{}});
        state.apply({{9005}, event::WaitBegan{}});
        QCOMPARE(state.now.timeNs, 35);
    }

    void aFreedBlockStaysWhileSomethingPointsToIt() {
        const NodeId block{1};
        const NodeId holder{2};
        State state;
        state.apply({{}, event::Allocated{block, SpaceId{1}, {}, 4096, 64}});
        state.apply({{}, event::ObjectCreated{holder}});
        state.apply({{}, event::Linked{holder, block, Relation::Borrows}});
        state.apply({{}, event::Freed{block}});
        state.apply({{}, event::Freed{block, holder}});
        QCOMPARE(state.block(block)->releases.size(), 2);
        QCOMPARE(state.usage(SpaceId{1}).allocatedBytes, 0);
        state.apply({{}, event::ObjectDestroyed{holder}});
        QVERIFY(state.object(holder)->destroyed);
        state.apply({{}, event::WaitBegan{}});
        QVERIFY(state.blocks.empty() && state.objects.empty());
    }

    void totalsAndHoldersAlwaysMatchTheNodes() {
        State state;
        for (const Event& event : randomRun(1, 3000)) {
            state.apply(event);
            std::uint64_t liveBytes = 0;
            std::map<NodeId, std::uint32_t> holders;
            for (const auto& [id, object] : state.objects) {
                for (const auto& [target, link] : object.links) ++holders[target];
            }
            for (const auto& [id, block] : state.blocks) {
                liveBytes += block.live() ? block.allocation.bytes : 0;
                QCOMPARE(block.holders, holders[id]);
            }
            QCOMPARE(state.usage(SpaceId{1}).allocatedBytes, liveBytes);
        }
    }

    void anUndoLogTakesAStateBackToWhatItWas() {
        for (const std::vector<Event>& events : {randomRun(4, 12'000), heapRun(4, 12'000)}) {
            std::mt19937 random(4);
            UndoLog undoLog;
            State state;
            for (int round = 0; round < 6; ++round) {
                while (state.eventCount < events.size()) undoLog.apply(state, events[state.eventCount]);
                const std::uint64_t wanted = random() % events.size();
                QVERIFY(undoLog.rewind(state, wanted));
                QVERIFY(state.eventCount <= wanted);
                State replayed;
                while (replayed.eventCount < state.eventCount) replayed.apply(events[replayed.eventCount]);
                QVERIFY(encodeCheckpoint(state) == encodeCheckpoint(replayed));
            }
        }
    }

    void anUndoLogRefusesWhatItDidNotSee() {
        const std::vector<Event> events = heapRun(5, 2 * UndoLog::reachEvents);
        UndoLog undoLog;
        State state;
        for (const Event& event : events) undoLog.apply(state, event);
        QVERIFY(!undoLog.rewind(state, 10));
        state.apply({{}, event::WaitBegan{}});
        QVERIFY(!undoLog.rewind(state, events.size()));
        QCOMPARE(state.eventCount, events.size() + 1);
    }
};

LOADERSCOPE_TEST(StateTest)

}  // namespace loaderscope::test

#include "state_test.moc"
