#include "core/base/file.h"
#include "tests/ui/driven_window.h"
#include "tests/ui/recorded_python.h"

namespace loaderscope::test {
namespace {

constexpr std::size_t bytesOfTrainersBatch = std::size_t{4} * 8 * sizeof(float);

/// tests/python/programs/trainer.py, which takes four batches for each optimizer step, under a window.
class WatchedTrainer {
public:
    explicit WatchedTrainer(const std::string& argument, bool startsPaused = true) {
        user.window().workbench().launch(
            {.command = {testPython(), testsFolder() / "python/programs/trainer.py", argument},
             .folder = folder_.path(),
             .startsPaused = startsPaused});
    }

    void await(ProgramStatus::Phase phase, std::uint64_t batch) {
        user.waitUntil([&] {
            const std::optional<RunViewState>& run = user.viewState().run;
            return run && run->status.phase == phase && run->transport.batchNumber == batch && run->values;
        });
    }

    std::string shown() const {
        return std::string(asText(user.run().values->values->fields().at(0).parts.at(0).data));
    }
    std::size_t batchesGiven() const { return given().size() / bytesOfTrainersBatch; }
    /// As the model itself has logged it.
    std::string given(std::size_t batch) const {
        return given().substr(batch * bytesOfTrainersBatch, bytesOfTrainersBatch);
    }

private:
    std::string given() const { return std::string(asText(readWholeFile(folder_ / "given", MiB).value_or(Bytes()))); }

    Folder folder_;

public:
    DrivenWindow user;
};

}  // namespace

class TrainerTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() { SKIP_WITHOUT_PYTORCH(); }

    void theBatchOnShowIsTheModels() {
        using enum ProgramStatus::Phase;
        WatchedTrainer trainer("plain");
        DrivenWindow& user = trainer.user;
        trainer.await(Paused, 0);
        for (std::uint64_t batch = 0; batch < 6; ++batch) {
            QCOMPARE(trainer.batchesGiven(), batch);
            const std::string shown = trainer.shown();
            user.press(Qt::Key_Right);
            trainer.await(Paused, batch + 1);
            QVERIFY(shown == trainer.given(batch));
        }

        user.press(Qt::Key_U);
        for (const std::uint64_t batch : {8, 12}) {
            user.press(Qt::Key_Right);
            trainer.await(Paused, batch);
            QCOMPARE(trainer.batchesGiven(), batch);
        }
        user.press(Qt::Key_Left);
        QCOMPARE(user.batch(), 8);

        user.click("Timeline", "Optimizer step 2,");
        QCOMPARE(user.batch(), 4);
        user.click("Timeline", " on batch 10");
        trainer.await(Paused, 10);
        QVERIFY(trainer.shown() == trainer.given(10));
        // Its loss is its first value, which the Trainer divides by the batches of a step.
        float first = 0;
        std::memcpy(&first, trainer.given(10).data(), sizeof first);
        QCOMPARE(user.run().batch->record.loss, first / 4);
    }

    void aFailedStepKeepsItsValues() {
        WatchedTrainer trainer("fails", false);
        trainer.await(ProgramStatus::Phase::Failed, 13);
        QVERIFY(trainer.user.run().values->values->isWhole());
        QVERIFY(trainer.shown() == trainer.given(13));
    }
};

LOADERSCOPE_TEST(TrainerTest)

}  // namespace loaderscope::test

#include "trainer_test.moc"
