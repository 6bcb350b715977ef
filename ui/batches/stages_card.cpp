#include "ui/batches/stages_card.h"

#include "ui/theme/picture_marks.h"
#include "ui/widgets/page_choice.h"

namespace loaderscope::ui {
namespace {

constexpr double stageCaptionHeight = 56;
constexpr double narrowestStage = 124;

QString whyNoStagePictures(const RunViewState& run) {
    if (run.status.isControlled)
        return "Its images were not kept. They are for each batch that is loaded while the program is paused, so "
               "step on past those that were loaded ahead.";
    return run.values
               ? "Its images were not kept. A trace has them for the first batches, and then for a few."
               : "To see its images, run the program with `loaderscope debug`, or record it with --keep-contents.";
}

}  // namespace

StagesCard::StagesCard(Workbench& workbench, const PageChoice& pages) : RunView(workbench, "Stages", Backdrop::Card) {
    setMinimumHeight(130);
    addHeaderWidget(pages.makeChips());
}

void StagesCard::present(const ViewStatePointer& viewState) {
    const RunViewState& run = *viewState->run;
    const bool hasSample = run.batch && run.shownSlot() < run.batch->slots.size();
    setHeading(
        hasSample ? qs("Sample " + formatCount(run.batch->slots[run.shownSlot()].read.sample) + " after each transform")
                  : "Stages");
    RunView::present(viewState);
}

void StagesCard::paintHeader(QPainter& painter, const QRectF& area) {
    if (const RunViewState* run = shownRun(); run && run->stages && run->stages->hasPictures)
        drawTextIfItFits(painter, area, "Scaled for display; the ranges are its own.", Face::Small, theme().muted);
}

double StagesCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    if (!run.stages || run.stages->tracks.empty()) {
        drawHint(painter, area,
                 run.batch ? "No transform of this sample was looked at. " + whyNoStagePictures(run)
                           : "A sample's transforms are shown here.");
        return 0;
    }
    const std::vector<StagePictures::Track>& tracks = run.stages->tracks;
    const auto fitting = static_cast<std::size_t>(std::max((area.width() + gutter) / (narrowestStage + gutter), 1.0));
    std::size_t all = 0;
    for (const StagePictures::Track& track : tracks) all += track.size();
    // Side by side, a picture and its mask can be larger than one above the other.
    const bool isOneRow = all <= fitting;
    const std::size_t longest = std::ranges::max(tracks, {}, &StagePictures::Track::size).size();
    const auto columns = static_cast<double>(isOneRow ? all : std::min(longest, fitting));
    const double rows =
        isOneRow ? 1 : std::ceil(static_cast<double>(longest) / columns) * static_cast<double>(tracks.size());
    const double room = (area.width() + gutter) / columns - gutter;
    const double side =
        run.stages->hasPictures ? std::clamp(area.height() / rows - stageCaptionHeight, 64.0, std::max(room, 64.0)) : 0;
    const double width = std::min(room, std::max(side * 4 / 3, 170.0));
    QRectF cell(area.left(), area.top() - side - stageCaptionHeight, width, side + stageCaptionHeight);
    for (const StagePictures::Track& track : tracks) {
        for (std::size_t at = 0; at < track.size(); ++at) {
            const bool beginsRow =
                at % static_cast<std::size_t>(columns) == 0 && (!isOneRow || &track == &tracks.front());
            cell.moveTopLeft(beginsRow ? QPointF(area.left(), cell.bottom()) : cell.topRight() + QPointF(gutter, 0));
            if (at == 0 && !beginsRow)
                painter.fillRect(QRectF(cell.left() - gutter / 2.0 - 1, cell.top(), 1, cell.height()), theme().muted);
            paintStage(painter, cell, track[at], at == 0);
        }
    }
    if (run.stages->hasPictures) return cell.bottom() - area.top();
    return cell.bottom() + 8 - area.top() +
           drawParagraph(painter, {area.left(), cell.bottom() + 8}, area.width(), whyNoStagePictures(run), Face::Small,
                         theme().muted);
}

void StagesCard::paintStage(QPainter& painter, const QRectF& cell, const StagePictures::Stage& stage, bool isFirst) {
    const QRectF frame = cell.adjusted(0, 0, 0, -stageCaptionHeight);
    if (const Picture& picture = stage.picture; !picture.empty()) {
        QRectF target = fitted(QSizeF(picture.width, picture.height), frame);
        target.moveLeft(frame.left());
        drawPicture(painter, target, picture);
        if (!stage.remark.empty()) strokeRounded(painter, target, theme().fault, 0, 2);
    }
    // The dataset's own code comes both before its transforms and after them.
    const QString name = stage.name == "Read" && !isFirst ? "Given out" : qs(stage.name);
    const QRectF line(cell.left(), frame.bottom() + 3, cell.width(), 16);
    drawText(painter, line, name, Face::Strong, theme().text);
    drawText(painter, line.translated(0, 17), qs(stage.type), Face::MonoSmall, theme().muted);
    drawText(painter, line.translated(0, 32), qs(stage.remark.empty() ? stage.range : stage.remark), Face::MonoSmall,
             stage.remark.empty() ? theme().muted : theme().fault);
    addHotspot(
        {cell, name + qs(": " + stage.type + ", " + stage.range + (stage.remark.empty() ? "" : "; " + stage.remark)) +
                   describeMarks(stage.picture.marks)});
}

}  // namespace loaderscope::ui
