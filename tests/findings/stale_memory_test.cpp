#include "tests/findings/made_run.h"

using namespace loaderscope;
using namespace loaderscope::test;

/// double-free and dangling-alias.
class StaleMemoryTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aSecondFreeNamesAllThreeLines() {
        MadeRun run;
        const NodeId block = run.allocate(100, run.at(1));
        run.add(event::Freed{block}, run.at(2));
        QCOMPARE(run.kinds(), "");
        run.add(event::Freed{block}, run.at(3));
        QCOMPARE(run.kinds(), "error double-free");
        QCOMPARE(run.linesOf(run.onlyFinding()), "Freed again 3, First freed 2, Allocated 1");
        QCOMPARE(run.onlyFinding().node, block);
    }

    void copiesThatEachFreeAreBlamed() {
        MadeRun run;
        const NodeId block = run.allocate(100);
        const NodeId original = run.create("Dataset");
        const NodeId first = run.create("Dataset", original, run.at(7, "map"));
        for (const NodeId by : {run.create("Dataset", first, run.at(8)), first, original})
            run.add(event::Freed{block, by});
        VERIFY_CONTAINS(run.onlyFinding().message, "is freed 3 times. Dataset is copied twice, first in map");
    }

    void blocksFromOneLineMakeOneFinding() {
        MadeRun run;
        for (const std::uint32_t line : {1, 1, 1, 2}) {
            const NodeId block = run.allocate(8, run.at(line));
            for (int time = 0; time < 2; ++time) run.add(event::Freed{block});
        }
        QCOMPARE(run.kinds(), "error double-free, error double-free");
    }

    void aReusedAddressIsNoDoubleFree() {
        MadeRun run;
        for (int time = 0; time < 3; ++time) run.add(event::Freed{run.allocate(8)});
        QCOMPARE(run.kinds(), "");
        QCOMPARE(run.whyNotMeasured("double-free"), "");
    }

    void aSecondFreeIsFoundHoweverLateItComes() {
        MadeRun run;
        const NodeId block = run.allocate(8);
        run.add(event::Freed{block});
        for (int other = 0; other < 3000; ++other) run.add(event::Freed{run.allocate(8)});
        run.add(event::Freed{block}, run.at(5));
        QCOMPARE(run.linesOf(run.onlyFinding()), "Freed again 5");
    }

    void freeingABlockFromBeforeTheRecordingIsSound() {
        MadeRun unchecked({}, Evidence::Allocations);
        unchecked.add(event::Freed{NodeId{777}});
        QCOMPARE(unchecked.kinds(), "");
        VERIFY_CONTAINS(unchecked.whyNotMeasured("double-free"), "loaderscope record");

        MadeRun withGaps;
        withGaps.add(event::Freed{NodeId{777}});
        withGaps.add(event::EventsLost{1, "the disk is full"});
        QCOMPARE(withGaps.kinds(), "");
        VERIFY_CONTAINS(withGaps.whyNotMeasured("double-free"), "events are missing");
    }

    void aBorrowerThatReadsAfterTheFreeDangles() {
        MadeRun run;
        const NodeId block = run.allocate(64, run.at(1));
        const NodeId view = run.create("View");
        run.add(event::Linked{view, block, Relation::Borrows}, run.at(2));
        run.add(event::Freed{block}, run.at(3));
        QCOMPARE(run.kinds(), "");
        for (int time = 0; time < 2; ++time) run.add(event::AccessRefused{block, view, 0, 4}, run.at(4));
        QCOMPARE(run.kinds(), "error dangling-alias");
        QCOMPARE(run.linesOf(run.onlyFinding()), "Read 4, Borrowed 2, Freed 3, Allocated 1");
    }

    void anOverrunNamesItsOffset() {
        MadeRun run;
        run.add(event::AccessRefused{run.allocate(64), {}, 60, 8, true});
        VERIFY_CONTAINS(run.onlyFinding().message, "writes 8 bytes from byte 60 of a buffer that has only 64");
    }

    void usesOfABlockThatIsFreedTwiceBelongToThatFinding() {
        MadeRun run;
        const NodeId block = run.allocate(64);
        run.add(event::Freed{block});
        run.add(event::AccessRefused{block, {}, 0, 4});
        run.add(event::Freed{block});
        VERIFY_CONTAINS(run.onlyFinding().message, "also used once after the first free");
    }
};

LOADERSCOPE_TEST(StaleMemoryTest)
#include "stale_memory_test.moc"
