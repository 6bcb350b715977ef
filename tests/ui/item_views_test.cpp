#include "tests/ui/driven_window.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QScrollBar>
#include <QTreeView>

namespace loaderscope::test {

class ItemViewsTest : public QObject {
    Q_OBJECT

    static QStringList copied(DrivenWindow& user) {
        QApplication::clipboard()->clear();
        user.press(Qt::Key_C, Qt::ControlModifier);
        user.waitUntil([] { return !QApplication::clipboard()->text().isEmpty(); });
        return QApplication::clipboard()->text().trimmed().split('\n');
    }

    static void drag(DrivenWindow& user, const QString& splitter, QPoint distance) {
        QWidget& handle = user.widget("Divider: " + splitter);
        const QPoint from = handle.mapTo(&user.window(), handle.rect().center());
        QWindow* window = user.window().windowHandle();
        QTest::mousePress(window, Qt::LeftButton, {}, from);
        QTest::mouseMove(window, from + distance);
        QTest::mouseRelease(window, Qt::LeftButton, {}, from + distance);
        user.settle();
    }

private Q_SLOTS:
    void aRunOfSamplesIsCopiedThoughMostAreOffScreen() {
        const Folder folder;
        DrivenWindow user;
        user.open(writeTokenDataset(folder, 300, 2));
        user.click("Data");
        user.click("Samples", "Sample 2\n");
        QScrollBar& bar = dynamic_cast<QScrollBar&>(user.widget("Samples scroll bar"));
        bar.setValue(bar.maximum());
        user.settle();
        user.click("Samples", "Sample 298\n", Qt::ShiftModifier);
        QCOMPARE(user.run().selection.sample, 298);
        const QStringList lines = copied(user);
        QCOMPARE(lines.size(), 297);
        QVERIFY2(lines[100].startsWith("102\t[2]\t[102, 102]\t"), qPrintable(lines[100]));
    }

    void aTableSortsByNumberAndKeepsItsSelectionThroughAStep() {
        const Folder folder;
        DrivenWindow user;
        user.open(writeTokenDataset(folder, 300));
        user.click("Memory");
        const QString sites = "Live bytes by site";
        QHeaderView& header = *user.widget(sites).findChild<QTreeView*>()->header();
        const auto firstRow = [&] { return ui::qs(user.describe(sites)).section('\n', 0, 0); };
        const QString largest = firstRow();
        const QPoint bytes(header.sectionViewportPosition(2) + header.sectionSize(2) / 2, 8);
        QTest::mouseClick(header.viewport(), Qt::LeftButton, {}, bytes);
        QVERIFY(firstRow() != largest);

        // Every batch has this site. Others come and go with what the workers are doing at that moment.
        const QString site = "To GPU";
        user.click(sites, site);
        QCOMPARE(user.run().selection.kind, Selection::Kind::Node);
        const QString name = copied(user).front().section('\t', 0, 0);
        QVERIFY(name.contains(site));
        user.press(Qt::Key_Right);
        QCOMPARE(user.batch(), 1);
        QCOMPARE(copied(user).front().section('\t', 0, 0), name);
    }

    void draggedPanelsAreRememberedUntilTheyAreReset() {
        const Folder folder;
        const std::filesystem::path dataset = writeTokenDataset(folder, 20);
        const auto sizesIn = [](const DrivenWindow& user) {
            return QSize(user.widget("Inspector").width(), user.widget("Timeline").height());
        };
        QSize suggested;
        QSize dragged;
        {
            DrivenWindow user(ui::Preferences{});
            user.open(dataset);
            suggested = sizesIn(user);
            drag(user, "workspace-inspector", {-120, 0});
            drag(user, "workspace-timeline", {0, -80});
            dragged = sizesIn(user);
            QVERIFY(dragged.width() >= suggested.width() + 120 && dragged.height() >= suggested.height() + 80);
            user.press(Qt::Key_Right);
            QCOMPARE(sizesIn(user), dragged);
            user.window().close();
        }
        DrivenWindow user(ui::Preferences::load());
        user.open(dataset);
        QCOMPARE(sizesIn(user), dragged);
        user.press(Qt::Key_V, Qt::AltModifier);
        user.choose("Reset the panels' sizes");
        QCOMPARE(sizesIn(user), suggested);
        QVERIFY(ui::Preferences::load().shares.empty());
    }
};

LOADERSCOPE_TEST(ItemViewsTest)

}  // namespace loaderscope::test

#include "item_views_test.moc"
