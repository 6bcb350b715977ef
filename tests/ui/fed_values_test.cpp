#include "core/base/file.h"
#include "tests/ui/driven_window.h"
#include "tests/ui/recorded_python.h"

namespace loaderscope::test {
namespace {

/// One of tests/python/programs under a window. It logs what it gets to the file `given`.
class FedProgram {
public:
    FedProgram(const std::string& name, std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), {testPython(), testsFolder() / "python/programs" / name});
        user.window().workbench().launch({.command = arguments, .folder = folder_.path(), .startsPaused = true});
        await(0);
    }

    void await(std::uint64_t batch) {
        user.waitUntil([&] {
            const std::optional<RunViewState>& run = user.viewState().run;
            return run && run->status.phase == ProgramStatus::Phase::Paused && run->transport.batchNumber == batch &&
                   run->values;
        });
    }
    QStringList given() const { return ui::qs(asText(valueOf(readWholeFile(folder_ / "given", MiB)))).split('\n'); }

private:
    Folder folder_;

public:
    DrivenWindow user;
};

std::vector<ui::Hotspot> spotsOf(DrivenWindow& user, const QString& view) {
    user.describe(view);
    return dynamic_cast<ui::Canvas&>(user.widget(view)).hotspots();
}

/// For each row on show, its text and then what it trains, as the tokens' tooltips give them.
QStringList textOnShow(DrivenWindow& user) {
    QStringList lines;
    for (const ui::Hotspot& spot : spotsOf(user, "Text")) {
        if (spot.name.startsWith('#')) lines << "" << "";
        if (!spot.name.startsWith('"')) continue;
        const QString text = spot.name.mid(1, spot.name.indexOf("\"\nid ") - 1);
        lines[lines.size() - 2] += text;
        if (spot.name.endsWith("\nTrained")) lines.back() += text;
    }
    return lines;
}

}  // namespace

class FedValuesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() { SKIP_WITHOUT_PYTORCH(); }

    void theTextOnShowIsTheTrainers() {
        FedProgram trainer("chat_trainer.py", {});
        DrivenWindow& user = trainer.user;
        user.waitUntil([&] { return user.run().batches.page == BatchPage::Text; });
        for (int batch = 0; batch < 3; ++batch) {
            // The later rows hide the prefix that they share with the first.
            for (int row = 1; row < 3; ++row) user.click("Text", "Show the whole row");
            const QStringList shown = textOnShow(user);
            user.press(Qt::Key_Right);
            trainer.await(batch + 1);
            QCOMPARE(shown, trainer.given().mid(qsizetype{6} * batch, 6));
        }

        const std::uint64_t sample = user.run().batch->slots.at(2).read.sample;
        user.widget("Search the batch").setFocus();
        user.enter(QString("note %1,").arg(sample));
        QCOMPARE(textOnShow(user).size(), 2);
        user.click("Text", "\"</s>\"");
        QCOMPARE(user.run().selection.sample, sample);
    }

    void theBoxesOnShowAreTheLoaders() {
        FedProgram loader("detection.py", {"zipped", "3"});
        DrivenWindow& user = loader.user;
        for (int batch = 0; batch < 3; ++batch) {
            QStringList shown;
            for (const ui::Hotspot& card : spotsOf(user, "Samples in the batch")) {
                const QString sample = card.name.section("sample ", 1).section(',', 0, 0);
                shown << (QStringList{sample} + card.name.split('\n').filter("Box ")).join(';');
            }
            user.press(Qt::Key_Right);
            loader.await(batch + 1);
            QCOMPARE(shown, loader.given().mid(qsizetype{3} * batch, 3));
        }

        user.click("Samples in the batch", "Slot 1");
        const QString card = user.spot("Samples in the batch", "Slot 1").name;
        user.press(Qt::Key_9, Qt::AltModifier);
        const std::vector<ui::Hotspot> stages = spotsOf(user, "Stages");
        QCOMPARE(stages.size(), 8U);
        QVERIFY(stages.front().name.startsWith("Read: uint8 240×320×3, 0 to 255"));
        QVERIFY(stages[5].name.startsWith("Resize 2: uint8 3×96×128"));
        QVERIFY(stages.back().name.startsWith("Normalize: float32 3×96×128, -2 to 2"));
        QCOMPARE(stages.back().name.section(" from ", -1), card.section(" from ", -1));
    }

    void aGuessedFormatOfBoxesCanBeChanged() {
        FedProgram loader("media_faults.py", {"reads_its_boxes_afterwards"});
        DrivenWindow& user = loader.user;
        const QString guessed = user.spot("Samples in the batch", "Slot 0").name;
        user.click("Box format");
        user.choose("xywh\tleft, top, width, height");
        const QString changed = user.spot("Samples in the batch", "Slot 0").name;
        QCOMPARE(changed.section(" to ", 0, 0), guessed.section(" to ", 0, 0));
        QVERIFY(changed != guessed);
    }

    void aFindingLeadsToItsStage() {
        FedProgram loader("media_faults.py", {"blends_its_mask"});
        DrivenWindow& user = loader.user;
        user.waitUntil([&] { return !user.run().verdict.findings.empty(); });
        user.click("Findings", "A mask gains classes");
        user.waitUntil([&] { return user.run().stages && user.run().stages->hasPictures; });
        VERIFY_CONTAINS(user.spot("Stages", "Resize 2").name.toStdString(), "new values");
    }
};

LOADERSCOPE_TEST(FedValuesTest)

}  // namespace loaderscope::test

#include "fed_values_test.moc"
