#include "ui/widgets/source_card.h"

namespace loaderscope::ui {

SourceCard::SourceCard(Workbench& workbench) : RunView(workbench, "Source", Backdrop::Card) {
    setMinimumSize(260, 96);
}

void SourceCard::showFrame(const FramePointer& frame) {
    if (std::exchange(source_, frame->run->program.source) != frame->run->program.source) {
        lines_ = source_ ? qs(*source_).replace('\t', "    ").split('\n') : QStringList();
        revealedLine_ = 0;
        scrollToTop();
    }
    setVisible(source_ != nullptr);
    RunView::showFrame(frame);
}

void SourceCard::paintHeader(QPainter& painter, const QRectF& area) {
    if (shownRun())
        drawText(painter, area, qs(shownRun()->program.sourcePath), Face::MonoSmall, theme().muted, Qt::AlignRight,
                 Qt::ElideLeft);
}

double SourceCard::paintRun(QPainter& painter, const QRectF& area, const RunFrame& run) {
    constexpr double pitch = 17;
    const std::uint32_t current = run.program.currentLine;
    const auto rowOf = [&](qsizetype number) {
        return QRectF(area.left(), area.top() + pitch * static_cast<double>(number - 1), area.width(), pitch);
    };
    for (qsizetype number = 1; number <= lines_.size(); ++number) {
        const QRectF row = rowOf(number);
        if (!isShown(row)) continue;
        const QString& text = lines_[number - 1];
        if (number == current) painter.fillRect(row.adjusted(-8, 0, 8, 0), withAlpha(theme().warning, 0.22));
        drawText(painter, {row.topLeft(), QSizeF(24, pitch)}, QString::number(number), Face::MonoSmall,
                 number == current ? theme().text : theme().muted, Qt::AlignRight);
        drawText(painter, row.adjusted(34, 0, 0, 0), text, Face::MonoSmall,
                 text.trimmed().startsWith("//") ? theme().muted : theme().text);
        addHotspot({row, text.trimmed()});
    }
    const double margin = (area.height() - pitch) / 2;
    if (std::exchange(revealedLine_, current) != current && current > 0)
        scrollIntoView(rowOf(current).adjusted(0, -margin, 0, margin));
    return pitch * static_cast<double>(lines_.size());
}

}  // namespace loaderscope::ui
