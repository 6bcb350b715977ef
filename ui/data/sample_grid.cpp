#include "ui/data/sample_grid.h"

#include "ui/data/grid_keys.h"

#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr double scrollBarRoom = 10;
constexpr double tileGap = 6;
constexpr double tilePadding = 4;
constexpr double captionHeight = 20;

void paintDamagedTile(QPainter& painter, const QRectF& stage) {
    fillHatched(painter, stage.adjusted(1, 1, -1, -1), withAlpha(theme().fault, 0.3));
    strokeRounded(painter, stage, theme().fault, 4);
    drawText(painter, stage, "damaged", Face::Strong, theme().fault, Qt::AlignHCenter);
}

void paintFieldValues(QPainter& painter, QRectF room, const SampleSummary& summary) {
    constexpr double lineHeight = 16;
    for (std::size_t at = 0; at < summary.fields.size() && room.height() >= lineHeight; ++at) {
        const auto lines = static_cast<std::size_t>(room.height() / lineHeight);
        const FieldSummary& field = summary.fields[at];
        const int share = static_cast<int>(std::max<std::size_t>(1, lines / (summary.fields.size() - at)));
        room.setTop(room.top() + drawParagraph(painter, room.topLeft(), room.width(),
                                               qs(field.name + " " + field.value), Face::MonoSmall, theme().muted,
                                               share));
    }
}

QString labelOf(const SampleSummary& summary) {
    const auto label = std::ranges::find_if(summary.fields, namesLabel, &FieldSummary::name);
    return label == summary.fields.end() ? QString() : qs(label->value).remove('[').remove(']').remove('"');
}

void paintTag(QPainter& painter, const QRectF& picture, const QString& text) {
    const QRectF tag(picture.left() + 3, picture.top() + 3,
                     std::min(textWidth(text, Face::MonoSmall) + 9, picture.width() - 6), 16);
    fillRounded(painter, tag, withAlpha(theme().panel, 0.85), 4);
    drawText(painter, tag.adjusted(4, 0, -4, 0), text, Face::MonoSmall, theme().text);
}

}  // namespace

SampleGrid::SampleGrid(Workbench& workbench, SampleHandlers handlers)
    : RunView(workbench, "Samples", Backdrop::Bare), handlers_(std::move(handlers)),
      summaries_(*this, workbench.pool(), 400) {
    setFocusPolicy(Qt::StrongFocus);
}

QString SampleGrid::hintFor(const DatasetView& dataset) {
    const SurveyResult& survey = *dataset.survey;
    // Which layout suits is known in a moment, with the first result of the scan.
    if (SampleList(dataset).count() > 0)
        return survey.schema.samples() == 0 && survey.scanned == 0 && dataset.scanning ? "Reading the first samples…"
                                                                                       : "";
    if (!survey.matches) return dataset.index.complete ? "This dataset has no samples." : "Finding the first samples…";
    if (survey.complete) return "No sample matches the filter.";
    return qs("No match in the first " + formatCount(survey.filtered, "sample") +
              (dataset.scanPaused ? ". The scan is paused." : "…"));
}

void SampleGrid::select(std::optional<std::uint64_t> sample) {
    selected_ = sample;
    if (sample) setAccessibleDescription(describeSample(*sample, nullptr));
    update();
}

void SampleGrid::reveal(std::uint64_t sample) {
    toReveal_ = sample;
    update();
}

SampleGrid::Arrangement SampleGrid::arrange() const {
    constexpr std::int64_t tinyPictureSide = 64;
    constexpr std::uint64_t manySamples = 50;
    const std::vector<FieldSchema>& fields = schema().fields();
    const auto pictured = std::ranges::find_if(fields, &FieldSchema::planar);
    const bool tiny = shownRun()->dataset.index.samples >= manySamples && pictured != fields.end() &&
                      !pictured->largest.empty() && std::ranges::max(pictured->largest) <= tinyPictureSide;
    const double wanted = pictured == fields.end() ? 190 : tiny ? 88 : bodyRect().height() < 300 ? 116 : 140;
    const double room = bodyRect().width() - scrollBarRoom + tileGap - 2;
    const double columns = std::max(1.0, std::floor(room / (wanted + tileGap)));
    const double width = std::floor(room / columns) - tileGap;
    const double stageHeight =
        pictured == fields.end() ? 72 : std::round((wanted - 2 * tilePadding) * (tiny ? 1 : 0.72));
    const QSizeF cell(width, tilePadding + stageHeight + captionHeight);
    return {static_cast<std::uint64_t>(columns), cell, cell + QSizeF(tileGap, tileGap)};
}

void SampleGrid::paintTile(QPainter& painter, const QRectF& cell, std::uint64_t sample,
                           const SampleSummary* summary) const {
    const QRectF stage = cell.adjusted(tilePadding, tilePadding, -tilePadding, -captionHeight);
    const QRectF caption(stage.left() + 2, stage.bottom(), stage.width() - 4, captionHeight - 2);
    fillRounded(painter, cell, theme().panel, cardRadius);
    const double indexWidth = drawText(painter, caption, QString("#%1").arg(sample), Face::MonoSmall, theme().text);
    if (!summary) return painter.fillRect(stage, withAlpha(theme().track, 0.5));

    const Picture& picture = summary->picture;
    if (summary->error) {
        paintDamagedTile(painter, stage);
    } else if (picture.empty()) {
        paintFieldValues(painter, stage.adjusted(2, 2, -2, 0), *summary);
    } else {
        const QRectF target = fitted(QSizeF(picture.width, picture.height), stage);
        drawPicture(painter, target, picture);
        const QString label = labelOf(*summary);
        const FieldSchema* pictured = schema().find(summary->pictureField);
        // Where all pictures have one size, the caption has room for the label.
        if (!label.isEmpty() && pictured && pictured->smallest == pictured->largest) {
            drawText(painter, caption.adjusted(indexWidth + 5, 0, 0, 0), label, Face::MonoSmall, theme().accent,
                     Qt::AlignRight);
            return;
        }
        if (!label.isEmpty())
            paintTag(painter,
                     {QPointF(target.width() < 40 ? stage.left() : target.left(), target.top()), stage.bottomRight()},
                     label);
    }
    const std::string extent =
        picture.empty() ? formatBytes(summary->origin.sizeBytes) : formatExtent(summary->pictureExtent);
    drawTextIfItFits(painter, caption.adjusted(indexWidth + 5, 0, 0, 0), qs(extent), Face::MonoSmall, theme().muted,
                     Qt::AlignRight);
}

QRectF SampleGrid::cellAt(std::uint64_t position) const {
    const std::uint64_t row = position / arrangement_.columns;
    const QPointF place(static_cast<double>(position % arrangement_.columns) * arrangement_.pitch.width(),
                        static_cast<double>(row) * arrangement_.pitch.height() - scrollOffset());
    return {bodyRect().topLeft() + place, arrangement_.cell};
}

std::shared_ptr<const SampleSummary> SampleGrid::summaryOf(std::uint64_t sample) {
    const int side = pictureSideFor(*this, arrangement_.cell.width());
    return summaries_.find({sample, static_cast<std::uint64_t>(side)}, [=](const Contents& contents) {
        return contents.summarise(sample, side, valuesInAWideColumn);
    });
}

double SampleGrid::paintRun(QPainter& painter, const QRectF&, const RunViewState& run) {
    const ContentCache<SampleSummary>::Pass pass(summaries_, run.dataset.contents);
    const QRectF body = bodyRect();
    if (const QString hint = hintFor(run.dataset); !hint.isEmpty()) {
        drawHint(painter, body, hint);
        return 0;
    }
    const SampleList list(run.dataset);
    const auto topPosition = [&] {
        return static_cast<std::uint64_t>(scrollOffset() / arrangement_.pitch.height()) * arrangement_.columns;
    };
    const std::uint64_t topBefore = std::min(topPosition(), list.count() - 1);
    const Arrangement before = std::exchange(arrangement_, arrange());
    if (before.columns != arrangement_.columns || before.pitch.height() != arrangement_.pitch.height()) {
        scrollIntoView({cellAt(topBefore).topLeft(), body.size()});
        if (selectedWasShown_) toReveal_ = selected_;
    }
    if (const std::optional<std::uint64_t> sample = std::exchange(toReveal_, {}); sample && list.contains(*sample))
        scrollIntoView(cellAt(list.positionOf(*sample)));

    selectedWasShown_ = false;
    const std::uint64_t first = topPosition();
    std::uint64_t position = first;
    for (; position < list.count() && cellAt(position).top() < body.bottom(); ++position) {
        const std::uint64_t sample = list.sampleAt(position);
        const QRectF cell = cellAt(position);
        const auto summary = summaryOf(sample);
        paintTile(painter, cell, sample, summary.get());
        selectedWasShown_ = selectedWasShown_ || sample == selected_;
        if (sample == selected_)
            strokeRounded(painter, cell, theme().accent, cardRadius, 2);
        else if (hasFocus() && !selected_ && position == 0)
            strokeRounded(painter, cell, theme().muted, cardRadius);
        addHotspot({cell, describeSample(sample, summary.get()), [this, sample] { handlers_.choose(sample); }});
    }
    // The next screenful is read ahead, so that scrolling finds it ready.
    for (const std::uint64_t end = std::min(list.count(), 2 * position - first); position < end; ++position)
        summaryOf(list.sampleAt(position));
    return cellAt(list.count() - 1).bottom() + scrollOffset() - body.top();
}

bool SampleGrid::event(QEvent* event) {
    return claimsNavigationKey(*event) || RunView::event(event);
}

void SampleGrid::mouseDoubleClickEvent(QMouseEvent* event) {
    if (hotspotAt(event->position()) && event->button() == Qt::LeftButton) handlers_.open();
}

void SampleGrid::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (key == Qt::Key_Return || key == Qt::Key_Enter) return handlers_.open();
    const auto columns = static_cast<std::int64_t>(arrangement_.columns);
    const std::int64_t pageRows = std::max(1, static_cast<int>(bodyRect().height() / arrangement_.pitch.height()));
    const auto count = static_cast<std::int64_t>(shownRun() ? SampleList(shownRun()->dataset).count() : 0);
    const std::optional<std::int64_t> distance = stepForKey(key, columns, columns * pageRows, count);
    if (!distance) return event->ignore();
    handlers_.step(selected_ || key == Qt::Key_End ? *distance : 0);
}

}  // namespace loaderscope::ui
