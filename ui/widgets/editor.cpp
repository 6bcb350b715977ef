#include "ui/widgets/editor.h"

#include "ui/widgets/editor_dialog.h"

#include <QFileInfo>
#include <QMessageBox>
#include <QPainterPath>
#include <QProcess>

namespace loaderscope::ui {
namespace {

/// Absolute, so that no editor takes it for an option. Empty if there is no such file.
QString existingFile(const std::string& file, const std::filesystem::path& folder) {
    if (file.find('\0') != std::string::npos) return {};
    for (const std::filesystem::path& path : {folder / file, std::filesystem::path(file)}) {
        if (const QFileInfo info(path); info.isFile()) return info.absoluteFilePath();
    }
    return {};
}

}  // namespace

Editor::Editor(QWidget& window, QString& command, std::function<void()> onChosen)
    : QObject(&window), window_(window), command_(command), onChosen_(std::move(onChosen)) {}

Editor& Editor::of(const QWidget& widget) {
    for (QObject* child : widget.window()->children()) {
        if (auto* editor = dynamic_cast<Editor*>(child)) return *editor;
    }
    qFatal("the window has no Editor");
}

void Editor::open(const SourcePlace& place, const std::filesystem::path& folder) {
    if (place.file.empty()) return complain("The selection has no source line. Select a finding or a buffer.");
    const QString file = existingFile(place.file, folder);
    if (file.isEmpty())
        return complain(qs(place.file) + " is not on this machine. The run may have been recorded on another.");
    launch(file, std::max(place.line, 1U));
}

void Editor::choose() {
    ask({}, [] {});
}

void Editor::ask(const QString& problem, const std::function<void()>& then) {
    askForEditor(window_, command_, problem, [this, then](const QString& command) {
        command_ = command;
        onChosen_();
        then();
    });
}

void Editor::launch(const QString& file, std::uint32_t line) {
    const auto again = [this, file, line] { launch(file, line); };
    if (command_.isEmpty()) return ask({}, again);
    if (const QString problem = problemWithEditor(command_); !problem.isEmpty()) return ask(problem, again);
    QStringList words = QProcess::splitCommand(command_);
    // The file goes in last, since its name may hold the other placeholder.
    for (QString& word : words) word.replace("{line}", QString::number(line)).replace("{file}", file);
    QProcess process;
    process.setProgram(words.takeFirst());
    process.setArguments(words);
    process.setStandardInputFile(QProcess::nullDevice());
    if (!process.startDetached()) ask(process.program() + " could not be started.", again);
}

void Editor::complain(const QString& text) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, "Open in editor", text, QMessageBox::Close, &window_);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

void drawEditorGlyph(QPainter& painter, const QRectF& area) {
    QPainterPath path;
    path.addPolygon(QPolygonF({{4, 2}, {0, 2}, {0, 10}, {8, 10}, {8, 6}}));
    path.addPolygon(QPolygonF({{6, 0}, {10, 0}, {10, 4}}));
    path.moveTo(10, 0);
    path.lineTo(4.5, 5.5);
    painter.strokePath(path.translated(std::round(area.right()) - 11.5, std::round(area.center().y()) - 5.5),
                       QPen(theme().accent, 1.1));
}

Hotspot editorHotspot(const QWidget& view, const QRectF& area, const SourcePlace& place,
                      const std::filesystem::path& folder) {
    return {area, qs("Open in editor: " + place.file + ":" + std::to_string(place.line)),
            [&view, place, folder] { Editor::of(view).open(place, folder); }};
}

}  // namespace loaderscope::ui
