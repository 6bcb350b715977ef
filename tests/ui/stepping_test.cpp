#include "tests/ui/driven_window.h"

#include <QApplication>

namespace loaderscope::test {

class SteppingTest : public QObject {
    Q_OBJECT

    Folder folder_;
    std::unique_ptr<DrivenWindow> user_;

    std::vector<std::uint64_t> samples() const {
        std::vector<std::uint64_t> indices;
        for (const SlotDetail& slot : user_->run().batch->slots) indices.push_back(slot.read.sample);
        return indices;
    }

    void playUntilStopped() {
        user_->press(Qt::Key_Space);
        user_->waitUntil([this] { return !user_->run().transport.playing; });
        user_->settle();
    }

private Q_SLOTS:
    void init() {
        user_ = std::make_unique<DrivenWindow>();
        user_->open(writeTokenDataset(folder_, 2000));
    }
    void cleanup() { user_.reset(); }

    void keysAndButtonsStepBothWays() {
        user_->press(Qt::Key_Right);
        user_->click("Step forward");
        QCOMPARE(user_->batch(), 2);
        QCOMPARE(samples().front(), 32);
        user_->press(Qt::Key_Left);
        QCOMPARE(samples().front(), 16);
        user_->click("Step back");
        user_->click("Step back");
        QCOMPARE(user_->batch(), 0);
    }

    void steppingPastTheNewestBatchLoadsOneMore() {
        user_->press(Qt::Key_End);
        const std::uint64_t newest = user_->batch();
        user_->press(Qt::Key_Right);
        user_->press(Qt::Key_Home);
        QCOMPARE(user_->batch(), 0);
        user_->press(Qt::Key_End);
        QCOMPARE(user_->batch(), newest + 1);
    }

    void stepsBySampleCrossBatches() {
        user_->click("Samples in the batch", "Slot 15:");
        user_->press(Qt::Key_S);
        user_->press(Qt::Key_Right);
        QCOMPARE(user_->batch(), 1);
        QCOMPARE(user_->run().selection.sample, 16);
        user_->press(Qt::Key_Left);
        QCOMPARE(user_->batch(), 0);
        QCOMPARE(user_->run().selection.sample, 15);
    }

    void aStepByEventIsUndoneByOneBack() {
        user_->press(Qt::Key_E);
        const std::string before = user_->run().transport.eventPosition;
        user_->press(Qt::Key_Right);
        QVERIFY(user_->run().transport.eventPosition != before);
        user_->press(Qt::Key_Left);
        QCOMPARE(user_->run().transport.eventPosition, before);
    }

    void goToReachesLaterEpochsAndStepsBackFromThere() {
        user_->press(Qt::Key_G, Qt::ControlModifier);
        user_->enter("1,251");
        QCOMPARE(user_->batch(), 1251);
        QCOMPARE(user_->run().batch->record.start.epoch, 10);
        QCOMPARE(samples().front(), 16);
        user_->press(Qt::Key_Left);
        QCOMPARE(user_->batch(), 1250);
    }

    void aNumberThatIsNoneLeavesTheFieldOpen() {
        user_->click("Go to batch");
        user_->enter("soon");
        QVERIFY(QApplication::activePopupWidget());
        user_->enter("3");
        QCOMPARE(user_->batch(), 3);
    }

    void aSettingAppliesAtOnceAtTheSameBatch() {
        user_->press(Qt::Key_Right);
        user_->click("Batch size");
        user_->choose("4");
        QCOMPARE(user_->batch(), 1);
        QCOMPARE(samples(), (std::vector<std::uint64_t>{4, 5, 6, 7}));
        user_->click("Pin memory");
        QCOMPARE(user_->run().batch->fields.front().route, (std::vector<std::string>{"Host", "Simulated GPU"}));
    }

    void aShuffleBufferMixesOnlyNearbySamples() {
        user_->click("Order");
        user_->fill("Shuffle buffer, samples", "50");
        QVERIFY(!std::ranges::is_sorted(samples()));
        QVERIFY(std::ranges::max(samples()) < 16 + 50);
    }

    void aClickInTheTimelineMovesTheCursor() {
        user_->click("Timeline", "Batch 9");
        QCOMPARE(user_->batch(), 9);
        const std::int64_t spanNs = user_->run().timeline.range.spanNs;
        user_->press(Qt::Key_Equal, Qt::ControlModifier);
        QCOMPARE(user_->run().timeline.range.spanNs, spanNs / 2);
    }

    void playingStopsAtASample() {
        user_->click("Breakpoints");
        user_->fill("Stop at sample", "85");
        playUntilStopped();
        QCOMPARE(user_->batch(), 5);
        QCOMPARE(user_->run().selection.sample, 85);
        VERIFY_CONTAINS(user_->message(), "Stopped at sample 85");
    }

    void playingStopsWhenMemoryRises() {
        const Folder growing;
        user_->open(writeTokenDataset(growing, 96, 8150, 96));
        user_->click("Breakpoints");
        user_->fill("Stop when GPU memory reaches, MiB", "1");
        playUntilStopped();
        VERIFY_CONTAINS(user_->message(), "Simulated GPU memory reached 1 MiB");
        const auto curve = std::ranges::find(user_->run().timeline.curves, SpaceKind::Gpu, &MemoryCurve::kind);
        QVERIFY(curve->bytesAtCursor >= MiB);
    }

    void playingStopsAtAFinding() {
        const Folder damaged;
        const auto dataset = writeTokenDataset(damaged, 120);
        QFile file(dataset);
        QVERIFY(file.open(QIODevice::ReadWrite) && file.seek(file.size() - 6) && file.putChar('\xee') && file.flush());
        user_->open(dataset);
        user_->press(Qt::Key_F9);
        user_->choose("Stop playing at a new finding");
        playUntilStopped();
        QCOMPARE(user_->run().selection.kind, Selection::Kind::Finding);
        QCOMPARE(user_->run().selection.sample, 119);
    }
};

LOADERSCOPE_TEST(SteppingTest)

}  // namespace loaderscope::test

#include "stepping_test.moc"
