#include "ui/batches/batches_workspace.h"
#include "ui/data/data_workspace.h"
#include "ui/memory/allocation_map_card.h"
#include "ui/memory/memory_workspace.h"
#include "ui/shell/banner.h"
#include "ui/shell/findings_panel.h"
#include "ui/shell/inspector_panel.h"
#include "ui/shell/launch_dialog.h"
#include "ui/shell/main_window.h"
#include "ui/shell/view_pictures.h"
#include "ui/shell/workspace_rail.h"
#include "ui/timeline/timeline_panel.h"
#include "ui/widgets/editor.h"
#include "ui/widgets/menu_fields.h"
#include "ui/widgets/page_choice.h"

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QPointer>

namespace loaderscope::ui {
namespace {

QString nearRecent(const Preferences& preferences) {
    return preferences.recentPaths.isEmpty() ? QString() : QFileInfo(preferences.recentPaths.front()).path();
}

void showPlainMessage(QWidget* parent, const QString& title, const QString& text) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, title, text, QMessageBox::Close, parent);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

}  // namespace

void MainWindow::chooseFolder() {
    if (const QString path =
            QFileDialog::getExistingDirectory(this, "Open a dataset's folder", nearRecent(preferences_));
        !path.isEmpty())
        openPath(path);
}

void MainWindow::chooseFile() {
    const QStringList chosen =
        QFileDialog::getOpenFileNames(this, "Open a dataset, a snapshot, or a run's traces", nearRecent(preferences_));
    if (chosen.isEmpty()) return;
    OpenRequest request{.path = QFile::encodeName(chosen.front()).toStdString()};
    for (const QString& path : chosen.mid(1)) request.morePaths.emplace_back(QFile::encodeName(path).toStdString());
    open(request);
}

void MainWindow::chooseEarlierRun() {
    const QString path =
        QFileDialog::getOpenFileName(this, "Compare with an earlier trace or snapshot", nearRecent(preferences_));
    if (!path.isEmpty()) workbench_.compareWith(QFile::encodeName(path).toStdString());
}

void MainWindow::choosePictureFile(QWidget& view, const QString& name) {
    const QPointer<QWidget> chosenView = &view;
    QFileDialog dialog(this, "Save as an image", {}, "PNG (*.png);;SVG (*.svg)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("png");
    dialog.selectFile(name.toLower().replace(' ', '-'));
    connect(&dialog, &QFileDialog::filterSelected,
            [&](const QString& filter) { dialog.setDefaultSuffix(filter.left(3).toLower()); });
    if (dialog.exec() != QDialog::Accepted || !chosenView) return;
    const std::filesystem::path path = QFile::encodeName(dialog.selectedFiles().front()).toStdString();
    workbench_.saveFile(path, preparePicture(view, path));
}

void MainWindow::chooseProgram() {
    askForProgram(*this, preferences_.launch, [this](const LaunchForm& form) {
        preferences_.launch = form;
        savePreferences();
        leaveRun([this, form] { workbench_.launch(requestFor(form)); });
    });
}

void MainWindow::chooseWhereToSave() {
    QFileDialog dialog(this, "Save the run", {}, "Loaderscope traces (*.lstrace)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("lstrace");
    dialog.selectFile("run.lstrace");
    if (dialog.exec() == QDialog::Accepted)
        workbench_.saveTrace(QFile::encodeName(dialog.selectedFiles().front()).toStdString());
}

QAction* MainWindow::addRunAction(QMenu& menu, const QString& name, const QKeySequence& key,
                                  std::function<void()> act) {
    return runActions_.emplace_back(menu.addAction(name, key, this, std::move(act)));
}

void MainWindow::fillFileMenu(QMenu& menu) {
    menu.addAction("Open a f&older…", QKeySequence("Ctrl+O"), this, [this] { chooseFolder(); });
    menu.addAction("Open a &file…", QKeySequence("Ctrl+Shift+O"), this, [this] { chooseFile(); });
    fillWhenShown(*menu.addMenu("Open &recent"), [this](QMenu& recent) {
        if (preferences_.recentPaths.isEmpty()) recent.addAction("Nothing has been opened yet")->setEnabled(false);
        for (const QString& path : preferences_.recentPaths)
            recent.addAction(QString(path).replace('&', "&&"), this, [this, path] { openPath(path); });
    });
    menu.addSeparator();
    menu.addAction("Record a &program…", QKeySequence("Ctrl+P"), this, [this] { chooseProgram(); });
    menu.addAction("Open the sample &dataset", QKeySequence("Ctrl+D"), this,
                   [this] { leaveRun([this] { workbench_.openDemo(); }); });
    QMenu* exampleMenu = menu.addMenu("Run an &example");
    for (int number = 1; const ExampleInfo& example : examples()) {
        exampleMenu->addAction(qs(example.title), QKeySequence(QString("Ctrl+Alt+%1").arg(number++)), this,
                               [this, name = std::string(example.name)] {
                                   leaveRun([this, name] { workbench_.openExample(name, false); });
                               });
    }
    switchVersion_->setShortcut(QKeySequence("Ctrl+R"));
    connect(switchVersion_, &QAction::triggered, this,
            [this] { workbench_.openExample(viewState_->run->program.example, !viewState_->run->program.fixed); });
    menu.addAction(switchVersion_);
    menu.addSeparator();
    addRunAction(menu, "&Save the run as…", QKeySequence("Ctrl+S"), [this] { chooseWhereToSave(); });
    QMenu* pictures = menu.addMenu("Save as a p&icture");
    runActions_.push_back(pictures->menuAction());
    fillWhenShown(*pictures, [this](QMenu& views) {
        for (const NamedView& view : viewsOnShow(*this))
            views.addAction(view.name + "…", view.widget, [this, view] { choosePictureFile(*view.widget, view.name); });
    });
    addRunAction(menu, "Co&mpare with an earlier run…", QKeySequence("Ctrl+M"), [this] { chooseEarlierRun(); });
    addRunAction(menu, "Open the source in the edi&tor", QKeySequence("Ctrl+E"), [this] { inspector_->openSource(); });
    menu.addAction("Choose the editor…", this, [this] { Editor::of(*this).choose(); });
    addRunAction(menu, "&Close", QKeySequence("Ctrl+W"), [this] { leaveRun([this] { workbench_.close(); }); });
    menu.addAction("&Quit", QKeySequence("Ctrl+Q"), this, [this] { close(); });
}

void MainWindow::addPanelToggle(QMenu& menu, const QString& name, const QKeySequence& key, QWidget& panel,
                                bool& shown) {
    QAction* action = addRunAction(menu, name, key, [this, &panel, &shown] {
        shown = !shown;
        panel.setVisible(shown);
        savePreferences();
    });
    action->setCheckable(true);
    action->setChecked(shown);
    if (!shown) panel.hide();
}

void MainWindow::fillViewMenu(QMenu& menu) {
    auto* workspaces = new QActionGroup(this);
    for (const auto& [name, glyph] : {std::pair{"&Data", Glyph::Data},
                                      {"&Batches", Glyph::Batches},
                                      {"&Memory", Glyph::Memory},
                                      {"&Ownership", Glyph::Ownership}}) {
        QAction* action = addRunAction(menu, name, QKeySequence(QString("Ctrl+%1").arg(workspaceActions_.size() + 1)),
                                       [this] { sendViewport(); });
        action->setCheckable(true);
        action->setChecked(glyph == Glyph::Batches);
        workspaceActions_.push_back(workspaces->addAction(action));
        rail_->addButton(*action, glyph);
    }
    menu.addSeparator();
    addRunAction(menu, "Next &finding", Qt::Key_F8, [this] { findings_->selectNext(); });
    addRunAction(menu, "&Copy the inspector's text", QKeySequence("Ctrl+Shift+C"),
                 [this] { QApplication::clipboard()->setText(inspector_->text()); });
    menu.addAction("Cancel, dismiss or deselect", Qt::Key_Escape, this, [this] {
        if (banner_->isVisible() || viewState_->progress)
            banner_->dismiss();
        else if (!data_->shrinkSample())
            workbench_.select({});
    });
    menu.addSeparator();
    addRunAction(menu, "Zoom the timeline in", QKeySequence("Ctrl+="), [this] {
        workbench_.zoomTimeline(
            2, std::clamp(viewState_->run->timeline.range.fractionAt(viewState_->run->timeline.cursorNs), 0.0, 1.0));
    })->setShortcuts({QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")});
    addRunAction(menu, "Zoom the timeline out", QKeySequence("Ctrl+-"), [this] { workbench_.zoomTimeline(0.5, 0.5); });
    addRunAction(menu, "Show the whole timeline", QKeySequence("Ctrl+0"), [this] { workbench_.showWholeTimeline(); });
    addRunAction(menu, "Pan the timeline left", QKeySequence("Ctrl+Left"), [this] { workbench_.panTimeline(-0.25); });
    addRunAction(menu, "Pan the timeline right", QKeySequence("Ctrl+Right"), [this] { workbench_.panTimeline(0.25); });
    menu.addSeparator();
    for (QAction* page : memory_->pages().actions()) {
        menu.addAction(runActions_.emplace_back(page));
        connect(page, &QAction::triggered, this, [this] { showWorkspace(Workspace::Memory); });
    }
    for (QAction* page : batches_->pages().actions()) {
        menu.addAction(runActions_.emplace_back(page));
        connect(page, &QAction::triggered, this, [this] { showWorkspace(Workspace::Batches); });
    }
    addRunAction(menu, "Next kind of memory", Qt::Key_M, [this] {
        if (viewState_->run->workspace == Workspace::Memory)
            memory_->map().showNextSpace();
        else
            showWorkspace(Workspace::Memory);
    });
    memory_->map().fitRowsAction().setShortcut(QKeySequence("Shift+M"));
    menu.addAction(runActions_.emplace_back(&memory_->map().fitRowsAction()));
    menu.addSeparator();
    addPanelToggle(menu, "&Inspector and findings", QKeySequence("Ctrl+I"), *sidePanel_, preferences_.showInspector);
    addPanelToggle(menu, "&Timeline", QKeySequence("Ctrl+T"), *timeline_, preferences_.showTimeline);
    addRunAction(menu, "Reset the panels' sizes", {}, [this] {
        preferences_.shares.clear();
        restoreLayout();
        savePreferences();
    });

    const auto chooseTheme = [this](ThemeChoice choice) {
        applyTheme(preferences_.theme = choice);
        savePreferences();
    };
    fillWhenShown(*menu.addMenu("T&heme"), [this, chooseTheme](QMenu& themes) {
        for (const auto& [choice, name] : {std::pair{ThemeChoice::Desktop, "As the desktop"},
                                           {ThemeChoice::Light, "Light"},
                                           {ThemeChoice::Dark, "Dark"}}) {
            addChoice(themes, name, preferences_.theme == choice, std::bind_front(chooseTheme, choice));
        }
    });
    menu.addAction("Switch light and dark", QKeySequence("Ctrl+Shift+T"), this,
                   [chooseTheme] { chooseTheme(theme().dark ? ThemeChoice::Light : ThemeChoice::Dark); });
}

void MainWindow::fillHelpMenu(QMenu& menu) {
    menu.addAction("&Getting around", Qt::Key_F1, this, [this] {
        showPlainMessage(this, "Getting around",
                         "One cursor (a moment) and one selection drive all four workspaces.\n\n"
                         "Left and Right step, and Space plays. B, S and E choose whether a step is a batch, a sample "
                         "or an event.\n\n"
                         "Click anything to inspect it. Click a finding to go to its evidence.\n\n"
                         "In the timeline, drag to move the cursor, turn the wheel to zoom, and drag with the right "
                         "button to pan.\n\n"
                         "Without a mouse, Tab reaches each view, Up and Down move through it, and Enter clicks. The "
                         "menus show every other key.");
    });
    menu.addAction("&About Loaderscope", QKeySequence("Shift+F1"), this, [this] {
        showPlainMessage(this, "About Loaderscope",
                         QString("Loaderscope " LOADERSCOPE_VERSION
                                 "\nA debugger for machine-learning data loaders.\n\nRunning on Qt %1.")
                             .arg(qVersion()));
    });
}

}  // namespace loaderscope::ui
