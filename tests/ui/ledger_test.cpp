#include "tests/ui/driven_window.h"
#include "tests/ui/recorded_python.h"

namespace loaderscope::test {

class LedgerTest : public QObject {
    Q_OBJECT

    static constexpr auto ledger = "Samples by epoch";

private Q_SLOTS:
    void aDotNamesItsSampleAndLeadsToItsBatch() {
        const Folder folder;
        DrivenWindow user;
        user.open(writeTokenDataset(folder, 64));
        user.click("Ledger");
        VERIFY_CONTAINS(user.describe(ledger), "Epoch 0: 16 so far, not shuffled");
        VERIFY_CONTAINS(user.describe(ledger), "Epoch 1, after the cursor: 64 samples");

        const QRectF plot = user.spot(ledger, "Order of epoch 1").area;
        const QPoint onDiagonal = (plot.topLeft() + QPointF(plot.width(), plot.height()) * 36.5 / 64).toPoint();
        QTest::mouseMove(&user.widget(ledger), onDiagonal);
        VERIFY_CONTAINS(user.describe(ledger), "Epoch 1: sample 36 in batch 6, slot 4, worker");
        QTest::mouseClick(&user.widget(ledger), Qt::LeftButton, {}, onDiagonal);
        user.settle();
        QCOMPARE(user.batch(), 6);
        QCOMPARE(user.run().selection.sample, 36);
        VERIFY_CONTAINS(user.describe(ledger), "Epoch 0: 64 samples, not shuffled");
        VERIFY_CONTAINS(user.describe(ledger), "Epoch 1: 48 so far");

        user.press(Qt::Key_4, Qt::AltModifier);
        VERIFY_CONTAINS(user.describe("Layout, to scale"), "tokens");
    }

    void theLastBatchThatIsDroppedIsLeftOutAndNotMissing() {
        const Folder folder;
        LoaderSettings settings = DrivenWindow::quickSettings();
        settings.dropLast = true;
        DrivenWindow user;
        user.open(writeTokenDataset(folder, 40), settings);
        user.press(Qt::Key_5, Qt::AltModifier);
        user.click(ledger, "Epoch 0:");
        VERIFY_CONTAINS(user.describe(ledger), "Epoch 0: 32 samples, 8 left out");
    }

    void findingsAboutSamplesOpenTheirLoadersLedger() {
        SKIP_WITHOUT_PYTORCH();
        const Folder folder;
        DrivenWindow user;
        user.open(recordPython(folder, testsFolder() / "python/programs/unsharded.py"));
        user.click("Findings", "10 samples short");
        VERIFY_CONTAINS(user.describe(ledger), "Epoch 0: 90 samples, 10 missing");
        VERIFY_CONTAINS(user.describe("Source"), "sampler=Forgetful()");
        user.click(ledger, "sample 45 never delivered");
        QCOMPARE(user.run().selection.sample, 45);

        user.click("Findings", "Workers yield the same samples");
        VERIFY_CONTAINS(user.describe(ledger), "Epoch 0: 80 samples, 40 repeats");
        user.click(ledger, "in batch 3, slot 2, worker 1");
        QCOMPARE(user.batch(), 3);
        QCOMPARE(user.run().selection.slot, 2);
    }
};

LOADERSCOPE_TEST(LedgerTest)

}  // namespace loaderscope::test

#include "ledger_test.moc"
