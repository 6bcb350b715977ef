#include "core/datasets/writers/tfrecord_writer.h"
#include "core/workbench/workbench.h"
#include "tests/support/suite.h"

#include <random>

namespace loaderscope::test {

/// Without Qt, so that the sanitizers cover the workbench's threads.
class WorkbenchTest : public QObject {
    Q_OBJECT

    Folder folder_;
    std::mutex mutex_;
    std::condition_variable published_;
    std::shared_ptr<const ViewState> newest_;
    std::unique_ptr<Workbench> workbench_;
    const LoaderSettings settings_{.batchSize = 4, .workers = 2, .epochs = 3, .pinMemory = true, .device = "simulated"};

    ViewState answer() {
        const std::uint64_t posted = workbench_->commandsPosted();
        std::unique_lock lock(mutex_);
        published_.wait(lock, [&] { return newest_ && newest_->commandsDone == posted && !newest_->progress; });
        return *newest_;
    }

private Q_SLOTS:
    void init() {
        std::vector<std::vector<Field>> samples(100);
        for (std::int64_t index = 0; auto& sample : samples) sample = {numberField("value", {1}, std::vector{index++})};
        valueOf(writeTfRecordFile(folder_ / "values.tfrecord", samples));
        newest_.reset();
        workbench_ = std::make_unique<Workbench>([this](std::shared_ptr<const ViewState> viewState) {
            const std::lock_guard lock(mutex_);
            newest_ = std::move(viewState);
            published_.notify_all();
        });
        workbench_->open({.path = folder_ / "values.tfrecord", .settings = settings_});
    }
    void cleanup() { workbench_.reset(); }

    void aBatchBeyondTheEndGivesTheLast() {
        workbench_->goToBatch(1000);
        const ViewState viewState = answer();
        QCOMPARE(viewState.run->transport.batchNumber, 74);
        VERIFY_CONTAINS(viewState.run->transport.notice, "ends at batch 74");
    }

    void aSettingThatCannotWorkLeavesTheRunAsItWas() {
        const std::uint64_t run = answer().run->runNumber;
        workbench_->changeSettings({.batchSize = 0});
        const ViewState viewState = answer();
        QVERIFY(viewState.error);
        QCOMPARE(viewState.run->runNumber, run);
    }

    void afterAnyCommandsTheBatchOnShowIsTheOneNamed() {
        std::mt19937 random(1);
        for (int round = 0; round < 200; ++round) {
            LoaderSettings changed = settings_;
            changed.workers = random() % 3;
            switch (random() % 8) {
            case 0: workbench_->goToBatch(random() % 75); break;
            case 1: workbench_->changeSettings(changed); break;
            case 2: workbench_->seekTime(static_cast<std::int64_t>(random() % 50'000'000)); break;
            case 3: workbench_->setViewport({static_cast<Workspace>(random() % 4)}); break;
            case 4: workbench_->reveal(NodeId{random() % 300}); break;
            case 5: workbench_->select(Selection::ofSample(random() % 120)); break;
            default: workbench_->step(static_cast<StepUnit>(random() % 3), static_cast<Direction>(random() % 2));
            }
            if (random() % 3 != 0) continue;
            const ViewState viewState = answer();
            QVERIFY(!viewState.error && viewState.run->batch);
            QCOMPARE(viewState.run->batch->slots.at(0).read.sample,
                     viewState.run->transport.batchNumber.value() % 25 * 4);
        }
    }
};

LOADERSCOPE_TEST(WorkbenchTest)

}  // namespace loaderscope::test

#include "workbench_test.moc"
