#include "tests/ui/driven_window.h"

#include "core/datasets/writers/tfrecord_writer.h"
#include "ui/widgets/row_delegates.h"
#include "ui/widgets/row_view.h"

#include <QApplication>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QTimer>

namespace loaderscope::test {
namespace {

[[noreturn]] void giveUpOn(const QString& what) {
    throw std::runtime_error(what.toStdString());
}

QMenu& openMenu() {
    auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
    if (!menu) giveUpOn("no menu is open");
    return *menu;
}

QWidget& visibleChild(const QWidget& parent, const QString& name) {
    for (QWidget* child : parent.findChildren<QWidget*>()) {
        if (child->accessibleName() == name && child->isVisible()) return *child;
    }
    giveUpOn("nothing on screen is called " + name);
}

}  // namespace

DrivenWindow::DrivenWindow(std::optional<ui::Preferences> preferences, QSize size) : window_(std::move(preferences)) {
    window_.resize(size);
    window_.show();
    if (!QTest::qWaitForWindowActive(&window_)) giveUpOn("the window did not become active");
    settle();
}

LoaderSettings DrivenWindow::quickSettings() {
    LoaderSettings settings = LoaderSettings::forWindow();
    settings.stepMs = 1;
    settings.device = "simulated";
    return settings;
}

void DrivenWindow::waitUntil(const std::function<bool()>& condition) {
    if (QTest::qWaitFor(condition, 60'000)) return;
    const std::string status =
        viewState().run ? viewState().run->status.text + ", at " + viewState().run->transport.position : "";
    giveUpOn(ui::qs("the window never answered. " + status + " " + message()));
}

void DrivenWindow::settle() {
    int calmRounds = 0;
    waitUntil([&] {
        calmRounds = window_.settled() ? calmRounds + 1 : 0;
        return calmRounds >= 3;
    });
}

void DrivenWindow::open(const std::filesystem::path& path, const LoaderSettings& settings) {
    window_.workbench().open({.path = path, .settings = settings});
    settle();
}

void DrivenWindow::drop(const std::filesystem::path& path) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(path.c_str())});
    QDragEnterEvent enter({400, 300}, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&window_, &enter);
    QDropEvent drop({400, 300}, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&window_, &drop);
    settle();
}

void DrivenWindow::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
    if (!QApplication::activePopupWidget() && !window_.isActiveWindow()) {
        window_.activateWindow();  // With no window manager, nothing does so after a menu closes.
        waitUntil([this] { return window_.isActiveWindow(); });
    }
    QTest::keyClick(window_.windowHandle(), key, modifiers);
    settle();
}

void DrivenWindow::enter(const QString& text) {
    QWidget* field = QApplication::focusWidget();
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClicks(field, text);
    QTest::keyClick(field, Qt::Key_Return);
    settle();
}

void DrivenWindow::click(const QString& button) {
    QTest::mouseClick(&widget(button), Qt::LeftButton);
    settle();
}

void DrivenWindow::choose(const QString& entry) {
    QMenu& menu = openMenu();
    const QList<QAction*> actions = menu.actions();
    const auto action = std::ranges::find(actions, entry, &QAction::text);
    if (action == actions.end()) giveUpOn("the menu has no entry " + entry);
    QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(*action).center());
    settle();
}

void DrivenWindow::fill(const QString& field, const QString& text) {
    QTest::mouseClick(&visibleChild(openMenu(), field), Qt::LeftButton);
    enter(text);
}

void DrivenWindow::answerFileDialog(Qt::Key key, Qt::KeyboardModifiers modifiers, const std::filesystem::path& path) {
    QTimer watcher;
    QObject::connect(&watcher, &QTimer::timeout, [&] {
        auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
        if (!dialog) return;
        watcher.stop();
        auto* field = dialog->findChild<QLineEdit*>("fileNameEdit");
        field->setText(path.c_str());
        QTest::keyClick(field, Qt::Key_Return);
    });
    watcher.start(10);
    press(key, modifiers);
}

std::vector<ui::Hotspot> DrivenWindow::hotspotsOf(const QString& view) {
    QWidget& whole = widget(view);
    whole.repaint();
    const auto* canvas = dynamic_cast<ui::Canvas*>(&whole);
    std::vector<ui::Hotspot> parts = canvas ? canvas->hotspots() : std::vector<ui::Hotspot>();
    auto* items = canvas ? whole.findChild<QAbstractItemView*>() : qobject_cast<QAbstractItemView*>(&whole);
    if (!items || !items->isVisible()) return parts;
    const QRect screen = items->viewport()->rect();
    const QPoint corner = items->viewport()->mapTo(&whole, QPoint());
    for (QModelIndex index = items->indexAt({20, 0}); index.isValid();) {
        const QRect row = items->visualRect(index);
        parts.push_back({(row & screen).translated(corner), index.data(Qt::AccessibleDescriptionRole).toString()});
        if (const auto* rows = dynamic_cast<ui::RowView*>(items); rows && rows->rowAt(index).openEditor)
            parts.push_back(
                {ui::ParagraphDelegate::editorButtonIn(row).translated(corner), rows->rowAt(index).look.editorTip});
        index = row.bottom() < screen.bottom() ? items->indexAt({20, row.bottom() + 1}) : QModelIndex();
    }
    return parts;
}

ui::Hotspot DrivenWindow::spot(const QString& view, const QString& words) {
    for (const ui::Hotspot& candidate : hotspotsOf(view)) {
        if (candidate.name.contains(words)) return candidate;
    }
    giveUpOn(view + " shows no \"" + words + "\", only:\n" + describe(view).c_str());
}

void DrivenWindow::click(const QString& view, const QString& words, Qt::KeyboardModifiers modifiers) {
    QWidget& whole = widget(view);
    const QPoint place = spot(view, words).area.center().toPoint();
    QWidget* target = whole.childAt(place) ? whole.childAt(place) : &whole;
    QTest::mouseClick(target, Qt::LeftButton, modifiers, target->mapFrom(&whole, place));
    settle();
}

QWidget& DrivenWindow::widget(const QString& name) const {
    return visibleChild(window_, name);
}

std::string DrivenWindow::describe(const QString& view) {
    std::string text;
    for (const ui::Hotspot& part : hotspotsOf(view)) text += part.name.toStdString() + "\n";
    return text;
}

std::string DrivenWindow::message() const {
    for (const QLabel* label : window_.findChildren<QLabel*>()) {
        if (label->isVisible() && label->parentWidget()->accessibleName() == "Messages")
            return label->text().toStdString();
    }
    return {};
}

std::filesystem::path writeTokenDataset(const Folder& folder, int count, int shortest, int spread) {
    std::vector<std::vector<Field>> samples;
    for (int index = 0; index < count; ++index) {
        const int length = shortest + index % spread;
        samples.push_back({numberField("label", {1}, std::vector<std::int64_t>{index % 10}),
                           numberField("tokens", {length}, std::vector<std::int64_t>(length, index))});
    }
    valueOf(writeTfRecordFile(folder / "tokens.tfrecord", samples));
    return folder / "tokens.tfrecord";
}

}  // namespace loaderscope::test
