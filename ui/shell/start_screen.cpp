#include "ui/shell/start_screen.h"

#include "core/workbench/workbench.h"
#include "ui/theme/icons.h"

#include <QFileInfo>

namespace loaderscope::ui {
namespace {

constexpr double entryHeight = 76;
constexpr double entryGap = 10;
constexpr double introHeight = 112;
constexpr double usualHeight = 590;

double paintGroupTitle(QPainter& painter, const QRectF& column, const QString& title) {
    drawText(painter, {column.topLeft(), QSizeF(column.width(), 26)}, title.toUpper(), Face::Heading, theme().muted);
    return column.top() + 30;
}

}  // namespace

StartScreen::StartScreen(Workbench& workbench, Commands commands)
    : Canvas("Start screen", Backdrop::Bare), workbench_(workbench), commands_(std::move(commands)) {
    setFocusPolicy(Qt::StrongFocus);
}

void StartScreen::setRecentPaths(const QStringList& paths) {
    recentPaths_ = paths;
    update();
}

void StartScreen::endHover() {
    hovered_ = {};
    update();
}

double StartScreen::paintBody(QPainter& painter, const QRectF& area) {
    constexpr double columnGap = 36;
    const double width = std::min(1040.0, area.width() - 64);
    const QPointF corner(area.center().x() - width / 2,
                         area.top() + std::max(20.0, (area.height() - usualHeight) * 0.4));
    drawGlyph(painter, {corner + QPointF(0, 6), QSizeF(56, 56)}, Glyph::Logo, theme().accent);
    drawText(painter, {corner + QPointF(72, 0), QSizeF(width - 72, 42)}, "Loaderscope", Face::Display, theme().text);
    drawText(painter, {corner + QPointF(73, 44), QSizeF(width - 72, 20)},
             "Step through a data loader's batches, and see where every byte lies and who owns it.", Face::Body,
             theme().muted);
    const QRectF left(corner + QPointF(0, introHeight - 12), QSizeF((width - columnGap) / 2, entryHeight));
    const double openingBottom = paintOpening(painter, left);
    return std::max(openingBottom, paintExamples(painter, left.translated(left.width() + columnGap, 0))) + 10 -
           area.top();
}

double StartScreen::paintOpening(QPainter& painter, QRectF column) {
    column.moveTop(paintGroupTitle(painter, column, "Open your data, or drop it here"));
    const double half = (column.width() - entryGap) / 2;
    paintEntry(painter, {column.topLeft(), QSizeF(half, entryHeight)},
               {"Open a folder…", "Shards, or images in a folder for each class", commands_.chooseFolder, true});
    paintEntry(painter, {column.topRight() - QPointF(half, 0), QSizeF(half, entryHeight)},
               {"Open a file…", "A dataset file, a saved run or a GPU memory snapshot", commands_.chooseFile});
    column.translate(0, entryHeight + entryGap);
    paintEntry(
        painter, column,
        {"Record a program…",
         "Run your own training script unchanged. Pause it, step it batch by batch, and see what the model gets.",
         commands_.chooseProgram});
    column.translate(0, entryHeight + entryGap);
    paintEntry(painter, column,
               {"Try the sample dataset",
                "Generated landscapes of many sizes, in TFRecord shards. One record is damaged, so that there is "
                "something to find.",
                [this] { workbench_.openDemo(); }});

    column.translate(0, entryHeight + 2 * entryGap);
    QRectF line(column.left(), paintGroupTitle(painter, column, "Recent"), column.width(), 27);
    if (recentPaths_.isEmpty())
        drawText(painter, line, "What you open will be listed here. Datasets are only ever read.", Face::Small,
                 theme().muted);
    for (const QString& path : recentPaths_) {
        const QFileInfo parts(path);
        const QRectF box = line.adjusted(-8, 0, 0, 0);
        if (box == hovered_) fillRounded(painter, box, theme().panel, 6);
        const double used = drawText(painter, line.adjusted(0, 0, -line.width() / 2, 0), parts.fileName(), Face::Body,
                                     theme().accent, Qt::AlignLeft, Qt::ElideMiddle);
        drawText(painter, line.adjusted(used + 12, 0, -8, 0), parts.path(), Face::Small, theme().muted, Qt::AlignLeft,
                 Qt::ElideMiddle);
        addHotspot({box, path, [this, path] { commands_.openPath(path); }, [this, box] { hovered_ = box; }});
        line.translate(0, line.height());
    }
    return line.top();
}

double StartScreen::paintExamples(QPainter& painter, QRectF column) {
    column.moveTop(paintGroupTitle(painter, column, "Or watch a real program go wrong"));
    for (const ExampleInfo& example : examples()) {
        paintEntry(painter, column, {qs(example.title), qs(example.summary), [this, name = std::string(example.name)] {
                                         workbench_.openExample(name, false);
                                     }});
        column.translate(0, entryHeight + entryGap);
    }
    return column.top();
}

void StartScreen::paintEntry(QPainter& painter, const QRectF& box, const Entry& entry) {
    fillRounded(painter, box, entry.prominent ? theme().accent : theme().panel, cardRadius);
    if (box == hovered_) strokeRounded(painter, box, entry.prominent ? theme().text : theme().accent, cardRadius, 1.5);
    drawText(painter, {box.left() + 16, box.top() + 10, box.width() - 32, 20}, entry.title, Face::Title,
             entry.prominent ? theme().onAccent : theme().text);
    drawParagraph(painter, box.topLeft() + QPointF(16, 33), box.width() - 32, entry.detail, Face::Small,
                  entry.prominent ? theme().onAccent : theme().muted, 2);
    addHotspot({box, entry.title + "\n" + entry.detail, entry.open, [this, box] { hovered_ = box; }});
}

}  // namespace loaderscope::ui
