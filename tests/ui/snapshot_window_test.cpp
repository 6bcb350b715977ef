#include "tests/sources/snapshot/made_snapshot.h"
#include "tests/support/suite.h"
#include "tests/ui/driven_window.h"

using namespace loaderscope;

class SnapshotWindowTest : public QObject {
    Q_OBJECT

    test::Folder folder_;
    std::filesystem::path snapshot_ = folder_.write("made.pickle", test::madeSnapshot());

private Q_SLOTS:
    void aDroppedSnapshotOpensInMemoryOnItsFailure() {
        test::DrivenWindow window;
        window.drop(snapshot_);
        window.settle();
        QVERIFY(window.run().workspace == Workspace::Memory);
        QCOMPARE(window.run().inspection.title, "GPU 1 runs out of memory");
        VERIFY_CONTAINS(window.describe("Allocation map"), "expandable segment");
        VERIFY_CONTAINS(window.describe("Allocation map"), "train.py:23, 60 MiB");
        VERIFY_CONTAINS(window.describe("Memory use"), "GPU 1: allocated");
    }

    void withoutTimesNoDurationIsInvented() {
        test::DrivenWindow window;
        window.drop(folder_.write("timeless.pickle", test::madeSnapshot(false)));
        window.settle();
        VERIFY_CONTAINS(window.describe("Lifetimes"), "60 MiB, alive for 4 entries of the history");
        QVERIFY(!window.run().timeline.hasClock);
    }

    void withoutBatchesTheKeysMoveByEvent() {
        test::DrivenWindow window;
        window.drop(snapshot_);
        window.settle();
        window.press(Qt::Key_Home);
        QCOMPARE(window.run().timeline.cursorNs, 0);
        const std::string start = window.run().transport.position;
        window.press(Qt::Key_Right);
        QVERIFY(window.run().transport.position != start);
        window.press(Qt::Key_Space);
        window.waitUntil([&] { return window.run().transport.notice == "That was the last event."; });
    }

    void aFlameLeadsToItsLargestBlock() {
        test::DrivenWindow window;
        window.drop(snapshot_);
        window.settle();
        window.click("Flame graph");
        window.click("Live bytes by call", "train.py:23");
        VERIFY_CONTAINS(window.run().inspection.title, "60 MiB");
    }

    void whatIfReplaysUnderTheChosenCapacityAndSettings() {
        test::DrivenWindow window;
        window.drop(snapshot_);
        window.settle();
        window.press(Qt::Key_3, Qt::AltModifier);
        VERIFY_CONTAINS(window.describe("Replay"), "asking for 30 MiB at train.py:24");
        window.click("Capacity");
        window.choose("8 GiB");
        VERIFY_CONTAINS(window.describe("Replay"),
                        "expandable_segments:True: peak 140 MiB reserved, 5 segments, 0 retries. Gets past the");
        window.click("Allocator settings");
        window.choose("roundup_power2_divisions:2");
        VERIFY_CONTAINS(window.describe("Replay"), "+ roundup_power2_divisions:2: peak");
        window.click("Capacity");
        window.fill("MiB", "50");
        window.click("Replay", "train.py:21");
        VERIFY_CONTAINS(window.run().transport.activity, "allocates 60 MiB");
    }
};

LOADERSCOPE_TEST(SnapshotWindowTest)
#include "snapshot_window_test.moc"
