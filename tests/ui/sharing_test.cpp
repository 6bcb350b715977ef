#include "tests/ui/driven_window.h"

#include <QApplication>
#include <QImage>
#include <QMenu>
#include <QSvgRenderer>

namespace loaderscope::test {

class SharingTest : public QObject {
    Q_OBJECT

    Folder folder_;

private Q_SLOTS:
    void aMendedRunIsComparedWithTheFaultyOne() {
        DrivenWindow user;
        user.window().workbench().openExample("leaked-handle", false);
        user.settle();
        user.answerFileDialog(Qt::Key_S, Qt::ControlModifier, folder_ / "faulty.lstrace");
        user.press(Qt::Key_R, Qt::ControlModifier);
        user.answerFileDialog(Qt::Key_M, Qt::ControlModifier, folder_ / "faulty.lstrace");
        QVERIFY(user.describe("Comparison").starts_with("Findings\nwent: "));
        VERIFY_CONTAINS(user.describe("Comparison"), "Host: from ");
    }

    void aCutTraceIsSavedAsOne() {
        const Folder folder;
        DrivenWindow user;
        user.window().workbench().openExample("leaked-handle", true);
        user.settle();
        user.answerFileDialog(Qt::Key_S, Qt::ControlModifier, folder / "cut.lstrace");
        std::filesystem::resize_file(folder / "cut.lstrace", std::filesystem::file_size(folder / "cut.lstrace") - 10);
        user.open(folder / "cut.lstrace");
        user.answerFileDialog(Qt::Key_S, Qt::ControlModifier, folder / "copy.lstrace");
        user.open(folder / "copy.lstrace");
        QVERIFY(!valueOf(TraceReader::open(folder / "copy.lstrace")).complete());
        QVERIFY(user.run().batch);
    }

    void aRunThatIsLeftPlayingStopsAtItsTracesLimit() {
        DrivenWindow user;
        user.window().workbench().open({.path = writeTokenDataset(folder_, 100),
                                        .settings = DrivenWindow::quickSettings(),
                                        .scratchLimitBytes = 4 * KiB});
        user.settle();
        user.press(Qt::Key_Space);
        user.waitUntil([&] { return user.run().failure && !user.run().transport.playing; });
        VERIFY_CONTAINS(user.message(), "has reached 4 KiB");
        const std::uint64_t next = user.batch() + 1;
        user.window().workbench().goToBatch(next);
        user.settle();
        QCOMPARE(user.batch(), next);
    }

    void aViewIsSavedAsPngOrSvgByKeyboard() {
        DrivenWindow user;
        user.open(writeTokenDataset(folder_, 100));
        for (const char* name : {"timeline.png", "timeline.svg"}) {
            user.press(Qt::Key_F, Qt::AltModifier);
            user.press(Qt::Key_I);
            const auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
            QVERIFY(menu);
            for (int presses = 0; presses < 30 && menu->activeAction()->text() != "Timeline…"; ++presses)
                user.press(Qt::Key_Down);
            user.answerFileDialog(Qt::Key_Return, {}, folder_ / name);
            VERIFY_CONTAINS(user.message(), "Saved");
        }
        const QSize size = user.widget("Timeline").size();
        QCOMPARE(QImage((folder_ / "timeline.png").c_str()).size(), size);
        QCOMPARE(QSvgRenderer(QString((folder_ / "timeline.svg").c_str())).viewBox().size(), size);
    }

    void aFolderOfRanksTracesOpensAsOneRun() {
        const Folder traces;
        DrivenWindow user;
        LoaderSettings settings = DrivenWindow::quickSettings();
        settings.worldSize = 3;
        settings.epochs = 1;
        for (const std::uint32_t rank : {0, 2}) {
            settings.rank = rank;
            user.open(writeTokenDataset(folder_, 96), settings);
            user.answerFileDialog(Qt::Key_S, Qt::ControlModifier,
                                  traces / ("run.rank" + std::to_string(rank) + ".lstrace"));
        }
        user.drop(traces.path());
        QCOMPARE(user.run().subtitle, "2 traces, without rank 1");
        QCOMPARE(user.run().timeline.loops.at(1).name, "Rank 2 batches");
        user.press(Qt::Key_5, Qt::AltModifier);
        QCOMPARE(user.run().batches.ledger->ranks, (std::vector<std::uint32_t>{0, 2}));
        QVERIFY(user.run().batches.ledger->rows.at(0).drawing->missing == 0 && user.run().verdict.findings.empty());
    }
};

LOADERSCOPE_TEST(SharingTest)

}  // namespace loaderscope::test

#include "sharing_test.moc"
