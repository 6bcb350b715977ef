#include "core/datasets/writers/demo_dataset.h"
#include "tests/ui/driven_window.h"

#include <QAbstractButton>
#include <QApplication>
#include <QLineEdit>
#include <QMenu>
#include <QMenuBar>
#include <QSettings>

namespace loaderscope::test {

class OpeningTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theSampleDatasetOpensPausedOnItsFirstBatch() {
        DrivenWindow user;
        user.click("Start screen", "Try the sample dataset");
        QCOMPARE(user.batch(), 0);
        QVERIFY(!user.run().transport.playing);
        QCOMPARE(user.run().batch->slots.size(), 16);
        QCOMPARE(user.run().dataset.index.samples, demoSamples);
        VERIFY_CONTAINS(user.describe("Samples in the batch"), "Slot 15: sample 15");
    }

    void aFileOpensFromTheDialogAndIsRememberedByTheNextWindow() {
        const Folder folder;
        const auto dataset = writeTokenDataset(folder, 40);
        {
            DrivenWindow user(ui::Preferences::load());
            user.answerFileDialog(Qt::Key_O, Qt::ControlModifier | Qt::ShiftModifier, dataset);
            QCOMPARE(user.viewState().openPath, dataset);
            user.press(Qt::Key_W, Qt::ControlModifier);
            QVERIFY(!user.viewState().run);
        }
        DrivenWindow later(ui::Preferences::load());
        later.click("Start screen", dataset.c_str());
        QCOMPARE(later.viewState().openPath, dataset);
    }

    void settingsOfTheFirstReleaseStillLoad() {
        const Folder folder;
        std::filesystem::create_directory(folder / "loaderscope");
        std::filesystem::copy(testsFolder() / "fixtures/window-v1.ini", folder / "loaderscope/window.ini");
        QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, folder.path().c_str());
        const ui::Preferences loaded = ui::Preferences::load();
        QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, qEnvironmentVariable("XDG_CONFIG_HOME"));
        QCOMPARE(loaded.theme, ui::ThemeChoice::Light);
        QCOMPARE(loaded.recentPaths, QStringList({"/data/train", "/data/a, b.tfrecord"}));
        QVERIFY(loaded.showInspector && !loaded.showTimeline);
    }

    void aDroppedFileThatDoesNotOpenIsExplainedAndLosesNothing() {
        const Folder folder;
        DrivenWindow user;
        user.open(writeTokenDataset(folder, 100));
        user.press(Qt::Key_Right);
        user.drop(folder / "<b>absent.tfrecord");
        VERIFY_CONTAINS(user.message(), (folder / "<b>absent.tfrecord").string());
        VERIFY_CONTAINS(user.message(), "Fix: ");
        QCOMPARE(user.batch(), 1);
        user.press(Qt::Key_Escape);
        QCOMPARE(user.message(), "");
    }

    void aFileThatShrinksWhileOpenBecomesAFinding() {
        const Folder folder;
        const auto dataset = writeTokenDataset(folder, 4000);
        DrivenWindow user;
        user.open(dataset);
        std::filesystem::resize_file(dataset, std::filesystem::file_size(dataset) / 2 + 300);
        user.press(Qt::Key_G, Qt::ControlModifier);
        user.enter("124");
        QCOMPARE(user.batch(), 124);
        QVERIFY(std::ranges::count(user.run().verdict.findings, "bad-sample", &Finding::kind) > 0);
    }

    void aSavedRunOpensWithContentsOnlyWhileItsDatasetIsUnchanged() {
        const Folder folder;
        const auto dataset = writeTokenDataset(folder, 100);
        DrivenWindow user;
        user.open(dataset);
        user.answerFileDialog(Qt::Key_S, Qt::ControlModifier, folder / "saved");
        VERIFY_CONTAINS(user.message(), "saved.lstrace");

        user.drop(folder / "saved.lstrace");
        QVERIFY(!user.run().live);
        user.press(Qt::Key_Right);
        user.click("Samples in the batch", "Slot 2:");
        VERIFY_CONTAINS(user.describe("Inspector"), "18, 18, 18");

        writeTokenDataset(folder, 101);
        user.drop(folder / "saved.lstrace");
        QVERIFY(!user.run().dataset.contents);
        VERIFY_CONTAINS(user.run().dataset.absence, "has changed");
        QCOMPARE(user.run().batch->slots.size(), 16);
    }

    void savingNeverReplacesTheDataset() {
        const Folder folder;
        const auto dataset = writeTokenDataset(folder, 20);
        const auto size = std::filesystem::file_size(dataset);
        DrivenWindow user;
        user.open(dataset);
        user.window().workbench().saveTrace(dataset);
        user.settle();
        VERIFY_CONTAINS(user.message(), "would replace a file of the dataset");
        QCOMPARE(std::filesystem::file_size(dataset), size);
    }

    void everyControlIsNamedAndNoKeyIsTakenTwice() {
        const Folder folder;
        DrivenWindow user(std::nullopt, {1280, 720});
        user.open(writeTokenDataset(folder, 100));
        for (const Qt::Key key : {Qt::Key_1, Qt::Key_2, Qt::Key_3, Qt::Key_4}) {
            user.press(key, Qt::ControlModifier);
            QCOMPARE(user.window().size(), QSize(1280, 720));
            for (const QWidget* widget : user.window().centralWidget()->findChildren<QWidget*>()) {
                if (!widget->isVisible() || !(widget->focusPolicy() & Qt::TabFocus)) continue;
                QVERIFY2(!widget->accessibleName().isEmpty(), widget->metaObject()->className());
                QVERIFY2(widget->visibleRegion().boundingRect().size() == widget->size(),
                         qPrintable(widget->accessibleName() + " is cut off"));
            }
        }
        // The Values page has a viewer of its own, whose keys work only while it is on show.
        const auto isOfValuesPage = [](const QAction* action) {
            const auto* owner = qobject_cast<const QWidget*>(action->parent());
            return owner && owner->accessibleName() == "Values viewer";
        };
        QSet<QKeySequence> taken;
        for (const QAction* action : user.window().findChildren<QAction*>()) {
            if (isOfValuesPage(action)) continue;
            for (const QKeySequence& key : action->shortcuts()) {
                QVERIFY2(!taken.contains(key), qPrintable(key.toString()));
                taken.insert(key);
            }
        }
        QVERIFY(taken.contains(Qt::Key_Space));
    }
};

LOADERSCOPE_TEST(OpeningTest)

}  // namespace loaderscope::test

#include "opening_test.moc"
