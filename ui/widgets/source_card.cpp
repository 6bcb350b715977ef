#include "ui/widgets/source_card.h"

#include "ui/widgets/chip.h"
#include "ui/widgets/editor.h"

#include <QMouseEvent>

namespace loaderscope::ui {

SourceCard::SourceCard(Workbench& workbench) : RunView(workbench, "Source", Backdrop::Card) {
    setMinimumSize(260, 96);
    addHeaderWidget(new Chip("Open in editor", [this] { openAt(shownRun()->program.currentLine); }));
}

void SourceCard::openAt(std::uint32_t line) {
    Editor::of(*this).open({shownRun()->program.sourcePath, line}, shownRun()->program.sourceFolder);
}

void SourceCard::mouseDoubleClickEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton || !hotspotAt(event->position())) return;
    openAt(static_cast<std::uint32_t>((event->position().y() - bodyRect().top() + scrollOffset()) / pitch) + 1);
}

void SourceCard::showFrame(const FramePointer& frame) {
    if (std::exchange(source_, frame->run->program.source) != frame->run->program.source) {
        lines_ = source_ ? qs(*source_).remove('\r').replace('\t', "    ").split('\n') : QStringList();
        revealedLine_ = 0;
        scrollToTop();
    }
    setVisible(source_ != nullptr);
    RunView::showFrame(frame);
}

void SourceCard::paintHeader(QPainter& painter, const QRectF& area) {
    if (!shownRun()) return;
    const ProgramView& program = shownRun()->program;
    drawText(painter, area, qs(program.sourcePath) + (program.isSourceFromDisk ? ", as it is now" : ""),
             Face::MonoSmall, theme().muted, Qt::AlignRight, Qt::ElideLeft);
}

double SourceCard::paintRun(QPainter& painter, const QRectF& area, const RunFrame& run) {
    const std::uint32_t current = run.program.currentLine;
    const auto rowOf = [&](qsizetype number) {
        return QRectF(area.left(), area.top() + pitch * static_cast<double>(number - 1), area.width(), pitch);
    };
    const QString comment = run.program.sourcePath.ends_with(".py") ? "#" : "//";
    const double numberWidth = std::max(24.0, textWidth(QString::number(lines_.size()), Face::MonoSmall) + 2);
    for (auto number = static_cast<qsizetype>(scrollOffset() / pitch) + 1;
         number <= lines_.size() && isShown(rowOf(number)); ++number) {
        const QRectF row = rowOf(number);
        const QString text = lines_[number - 1].left(maxShownCharacters);
        if (number == current) painter.fillRect(row.adjusted(-8, 0, 8, 0), withAlpha(theme().warning, 0.22));
        drawText(painter, {row.topLeft(), QSizeF(numberWidth, pitch)}, QString::number(number), Face::MonoSmall,
                 number == current ? theme().text : theme().muted, Qt::AlignRight);
        drawText(painter, row.adjusted(numberWidth + 10, 0, 0, 0), text, Face::MonoSmall,
                 text.trimmed().startsWith(comment) ? theme().muted : theme().text);
        addHotspot({row, text.trimmed()});
    }
    const double margin = (area.height() - pitch) / 2;
    if (std::exchange(revealedLine_, current) != current && current > 0)
        scrollIntoView(rowOf(current).adjusted(0, -margin, 0, margin));
    return pitch * static_cast<double>(lines_.size());
}

}  // namespace loaderscope::ui
