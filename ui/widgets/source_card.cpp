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
    const double row = (event->position().y() - bodyRect().top() + scrollOffset() - noteHeight_) / pitch;
    if (source_ && row >= 0 && row < static_cast<double>(source_->lines.size()))
        openAt(source_->lines[static_cast<std::size_t>(row)].number);
}

void SourceCard::present(const ViewStatePointer& viewState) {
    if (std::exchange(source_, viewState->run->program.source) != viewState->run->program.source) {
        revealedLine_ = 0;
        scrollToTop();
    }
    setVisible(source_ != nullptr);
    RunView::present(viewState);
}

void SourceCard::paintHeader(QPainter& painter, const QRectF& area) {
    if (!shownRun()) return;
    const ProgramView& program = shownRun()->program;
    drawText(painter, area, qs(program.sourcePath) + (source_ && source_->mayHaveChanged ? ", as it is now" : ""),
             Face::MonoSmall, theme().muted, Qt::AlignRight, Qt::ElideLeft);
}

double SourceCard::paintNote(QPainter& painter, const QRectF& area) {
    constexpr double gap = 8;
    if (source_->whyIncomplete.empty()) return 0;
    const QString note = qs(source_->whyIncomplete);
    const double height = drawParagraph(painter, area.topLeft(), area.width(), note, Face::Small, theme().muted);
    addHotspot({{area.topLeft(), QSizeF(area.width(), height)}, note});
    return height + gap;
}

double SourceCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    constexpr qsizetype maxShownCharacters = 400;
    if (!source_) return 0;
    noteHeight_ = paintNote(painter, area);
    const std::vector<SourceListing::Line>& lines = source_->lines;
    if (lines.empty()) return noteHeight_;
    const std::uint32_t current = run.program.currentLine;
    const auto topOf = [&](std::size_t index) { return noteHeight_ + pitch * static_cast<double>(index); };
    const auto rowOf = [&](std::size_t index) {
        return QRectF(area.left(), area.top() + topOf(index), area.width(), pitch);
    };
    const QString comment = run.program.sourcePath.ends_with(".py") ? "#" : "//";
    const double numberWidth = std::max(24.0, textWidth(QString::number(lines.back().number), Face::MonoSmall) + 2);
    const std::optional<LineTimes>& times = run.batches.lines;
    const bool isTimed = times && times->place && times->place->file == run.program.sourcePath;
    const std::map<std::uint32_t, double> shares = isTimed ? times->lineShares : std::map<std::uint32_t, double>();
    const double shareWidth = isTimed ? 44 : 0;
    for (auto index = static_cast<std::size_t>(std::max(scrollOffset() - noteHeight_, 0.0) / pitch);
         index < lines.size() && isShown(rowOf(index)); ++index) {
        const QRectF row = rowOf(index);
        const std::uint32_t number = lines[index].number;
        const QString text = qs(lines[index].text).replace('\t', "    ").left(maxShownCharacters);
        if (number == current) painter.fillRect(row.adjusted(-8, 0, 8, 0), withAlpha(theme().warning, 0.22));
        if (index > 0 && lines[index - 1].number + 1 != number)
            painter.fillRect(QRectF(row.topLeft(), QSizeF(row.width(), 1)), theme().border);
        drawText(painter, {row.topLeft(), QSizeF(numberWidth, pitch)}, QString::number(number), Face::MonoSmall,
                 number == current ? theme().text : theme().muted, Qt::AlignRight);
        if (const auto share = shares.find(number); share != shares.end()) {
            const QRectF cell(row.left() + numberWidth + 6, row.top() + 1, shareWidth - 2, pitch - 2);
            painter.fillRect(cell.adjusted(0, 0, cell.width() * (share->second - 1), 0),
                             withAlpha(theme().warning, 0.5));
            drawText(painter, cell, qs(formatPercent(share->second)), Face::MonoSmall, theme().text, Qt::AlignRight);
        }
        drawText(painter, row.adjusted(numberWidth + shareWidth + 10, 0, 0, 0), text, Face::MonoSmall,
                 text.trimmed().startsWith(comment) ? theme().muted : theme().text);
        addHotspot({row, text.trimmed()});
    }
    const auto shown = std::ranges::lower_bound(lines, current, {}, &SourceListing::Line::number);
    if (std::exchange(revealedLine_, current) != current && shown != lines.end() && shown->number == current) {
        // Below a note it is not centred, which would push the note out of sight.
        const double margin = noteHeight_ > 0 ? 0 : (area.height() - pitch) / 2;
        scrollIntoView(rowOf(static_cast<std::size_t>(shown - lines.begin())).adjusted(0, -margin, 0, margin));
    }
    return topOf(lines.size());
}

}  // namespace loaderscope::ui
