#include "tests/ui/driven_window.h"
#include "tests/ui/recorded_python.h"

namespace loaderscope::test {

/// The Lines and What if pages of Batches.
class SlowLoaderTest : public QObject {
    Q_OBJECT

    static constexpr auto flames = "Time by line";
    static constexpr auto chart = "Predicted rate";

    Folder folder_;
    std::filesystem::path mixed_;

    static std::filesystem::path script() { return testsFolder() / "python/programs/slow_lines.py"; }
    static std::string currentLine(const DrivenWindow& user) {
        return user.run().program.source->lines.at(user.run().program.currentLine - 1).text;
    }

private Q_SLOTS:
    void initTestCase() {
        SKIP_WITHOUT_PYTORCH();
        mixed_ = recordPython(folder_, script(), {"mixed"});
    }

    void aStageOpensItsFlameGraphAndItsSlowestLine() {
        DrivenWindow user;
        user.open(mixed_);
        user.press(Qt::Key_4, Qt::AltModifier);
        user.click("Pipeline", "Read");
        QCOMPARE(user.run().batches.page, BatchPage::Lines);
        VERIFY_CONTAINS(user.describe(flames), "Read: 100% of the time");
        VERIFY_CONTAINS(currentLine(user), "[sleep]");
        QVERIFY(user.run().batches.lines->lineShares.at(user.run().program.currentLine) > 0.3);
        user.click(flames, "count_for");
        VERIFY_CONTAINS(user.describe("Source"), "def count_for");
        QVERIFY(user.run().program.currentLine < 20);
    }

    void aStragglerOpensOnItsSlowSample() {
        const Folder folder;
        DrivenWindow user;
        user.open(recordPython(folder, script(), {"one-slow", "1"}));
        user.click("Findings", "samples");
        const std::uint64_t ofSample = user.run().batches.lines.value().boxes.at(0).time.samples;
        VERIFY_CONTAINS(currentLine(user), "[slow sample]");
        user.click("Whole run or one sample");
        QVERIFY(user.run().batches.lines->boxes.at(0).time.samples > ofSample);
    }

    void theHandOverIsAStageWhereItMatters() {
        const Folder folder;
        DrivenWindow user;
        user.open(recordPython(folder, script(), {"idle", "1"}));
        user.press(Qt::Key_4, Qt::AltModifier);
        VERIFY_CONTAINS(user.describe("Pipeline"), "Hand-over: ");
        user.open(mixed_);
        QVERIFY(user.describe("Pipeline").find("Hand-over") == std::string::npos);
    }

    void otherWorkersAndACachedStageAreTried() {
        DrivenWindow user;
        user.open(mixed_);
        user.press(Qt::Key_W, Qt::AltModifier);
        QVERIFY(user.run().batches.pace->asked.workers > 1);
        user.click(chart, "0 workers: as fast as recorded");
        QCOMPARE(user.run().batches.pace->asked.workers, 0U);
        user.click("Try a change");
        user.choose("Read cached");
        VERIFY_CONTAINS(user.describe(chart), "With Read cached and 0 workers: ");
        const PaceChart::Point& point = user.run().batches.pace->points.front();
        QVERIFY(2 * point.asked.batchNs < point.unchanged.batchNs);
    }
};

LOADERSCOPE_TEST(SlowLoaderTest)

}  // namespace loaderscope::test

#include "slow_loader_test.moc"
