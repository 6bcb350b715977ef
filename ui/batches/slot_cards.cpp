#include "ui/batches/slot_cards.h"

#include "ui/theme/picture_marks.h"
#include "ui/widgets/box_format_chip.h"

#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr double cardGap = 8;
constexpr double narrowestCard = 78;
constexpr double widestCard = 170;

struct CardGrid {
    int columns = 1;
    QSizeF card;
};

/// The largest cards that all fit, or else the smallest, with scrolling.
CardGrid gridFor(std::size_t count, QSizeF room) {
    const auto widthFor = [&](int columns) {
        return std::min(widestCard, std::floor((room.width() + cardGap) / columns - cardGap));
    };
    const int mostColumns = std::max(1, static_cast<int>((room.width() + cardGap) / (narrowestCard + cardGap)));
    CardGrid best{mostColumns, {widthFor(mostColumns), std::clamp(room.height() * 0.8, 78.0, 104.0)}};
    double bestSide = 0;
    for (int rows = 1; rows <= 8; ++rows) {
        const int columns = static_cast<int>((std::max<std::size_t>(count, 1) + rows - 1) / rows);
        const double height = std::min(std::floor((room.height() + cardGap) / rows - cardGap), widthFor(columns) + 30);
        const double side = std::min(widthFor(columns), height - 20);
        if (columns > mostColumns || height < 64 || side <= bestSide) continue;
        bestSide = side;
        best = {columns, {widthFor(columns), height}};
    }
    return best;
}

/// The cache's key, and how to compute it.
auto requestFor(const BatchDetail& batch, std::size_t slot, int side) {
    const std::uint32_t epoch = batch.record.start.epoch;
    const std::uint64_t sample = batch.slots[slot].read.sample;
    return std::pair(ContentCache<SampleSummary>::Key{epoch, sample, static_cast<std::uint64_t>(side)},
                     [=](const Contents& contents) { return contents.summariseLoaded(epoch, sample, side); });
}

/// The field that a card stands for: the one of that name, or else the largest.
const FieldDetail* mainField(const BatchDetail& batch, std::uint32_t slot, std::string_view name) {
    const FieldDetail* main = nullptr;
    for (const FieldDetail& field : batch.fields) {
        if (slot < field.tensor.samples.size() && field.tensor.field == name) return &field;
        if (slot < field.tensor.samples.size() && (!main || field.dataBytes > main->dataBytes)) main = &field;
    }
    return main;
}

/// Hatches the slot's padding, and returns the part that the sample fills.
QRectF paintPadding(QPainter& painter, const QRectF& area, const FieldDetail& field, std::uint32_t slot) {
    const event::TensorDescribed& tensor = field.tensor;
    const Shape& extent = tensor.samples[slot].extent;
    const Shape padded = tensor.collation == Collation::Pad && tensor.shape.size() == extent.size() + 1
                             ? Shape(tensor.shape.begin() + 1, tensor.shape.end())
                             : extent;
    const bool channelsLast = tensor.layout == "HWC" || (tensor.layout.empty() && extent.size() == 3 && extent[2] <= 4);
    const std::size_t rowAxis = extent.size() - (channelsLast && extent.size() >= 3 ? 3 : 2);
    const auto sizeOf = [&](const Shape& shape) {
        return QSizeF(static_cast<double>(shape[rowAxis + 1]), static_cast<double>(shape[rowAxis]));
    };
    if (sizeOf(padded).isEmpty()) return {};
    // A sound's channels by its frames would be too thin to see.
    const bool isWave = extent.size() == 2 && padded[0] <= 8 && padded[1] > 100 * padded[0];
    const QRectF whole = isWave ? area : fitted(sizeOf(padded), area);
    QRectF filled(whole.topLeft(), (sizeOf(extent) * (whole.width() / sizeOf(padded).width())).boundedTo(whole.size()));
    if (isWave) filled.setHeight(whole.height());
    const QColor hatching = withAlpha(theme().warning, 0.55);
    if (padded != extent) {
        fillHatched(painter, {filled.topRight(), whole.bottomRight()}, hatching);
        fillHatched(painter, {filled.bottomLeft(), QPointF(filled.right(), whole.bottom())}, hatching);
    }
    return filled;
}

void paintValues(QPainter& painter, const QRectF& area, const SamplePlacement* place, const QString& values,
                 double largestBytes) {
    const QRectF bar(area.left(), area.bottom() - 9, area.width(), 8);
    drawParagraph(painter, area.topLeft(), area.width(), values, Face::MonoSmall, theme().muted,
                  std::max(1, static_cast<int>((area.height() - 10) / 16)));
    if (!place || largestBytes <= 0) return;
    const auto widthOf = [&](std::uint64_t bytes) { return bar.width() * static_cast<double>(bytes) / largestBytes; };
    fillHatched(painter, {bar.topLeft(), QSizeF(widthOf(place->slotBytes), bar.height())},
                withAlpha(theme().warning, 0.7));
    painter.fillRect(QRectF(bar.topLeft(), QSizeF(widthOf(place->dataBytes), bar.height())), theme().data);
}

QString noteOnContents(const RunViewState& run) {
    if (run.values) return qs((run.values->values->isWhole() ? "" : "Previews. ") + run.values->colouring).trimmed();
    if (!run.dataset.contents) return run.status.isControlled ? "Not copied." : "Contents are not kept.";
    return run.settings->normalize ? "Images are de-normalised for display." : "";
}

/// The picture has the slot's padding in it.
void paintCaptured(QPainter& painter, const QRectF& area, const Picture& picture, const FieldDetail* field,
                   std::uint32_t slot) {
    drawPicture(painter, fitted(QSizeF(picture.width, picture.height), area), picture);
    if (field && field->tensor.collation == Collation::Pad && field->tensor.samples[slot].extent.size() >= 2)
        paintPadding(painter, area, *field, slot);
}

}  // namespace

SlotCards::SlotCards(Workbench& workbench, SlotHover onHover)
    : RunView(workbench, "Samples in the batch", Backdrop::Bare), onHover_(std::move(onHover)),
      boxFormat_(new BoxFormatChip), summaries_(*this, workbench.pool(), 256) {
    setHeading("Samples");
    setMinimumHeight(104);
    boxFormat_->setFixedHeight(22);
    addHeaderWidget(boxFormat_);
}

void SlotCards::present(const ViewStatePointer& viewState) {
    const auto& batch = viewState->run->batch;
    setHeading(
        batch && (!batch->slots.empty() || covers(viewState->run->evidence, Evidence::Samples))
            ? qs(formatCount(batch->slots.size(), "sample") + " in batch " + formatCount(batch->record.start.number))
            : "Samples");
    const PictureMarks* marks = nullptr;
    for (const BatchPreview::Card& card :
         viewState->run->values ? std::span(viewState->run->values->cards) : std::span<const BatchPreview::Card>())
        marks = card.picture.marks.boxes.empty() ? marks : &card.picture.marks;
    boxFormat_->present(marks);
    RunView::present(viewState);
}

void SlotCards::setHovered(std::optional<std::uint32_t> slot) {
    if (std::exchange(hovered_, slot) != slot) update();
}

void SlotCards::paintHeader(QPainter& painter, const QRectF& area) {
    const RunViewState* run = shownRun();
    if (!run || !run->batch) return;
    const QString note = noteOnContents(*run);
    drawText(painter, area, note, Face::Small, theme().muted, Qt::AlignRight);
    setToolTip(note.isEmpty() ? note : literalToolTip(note));
}

double SlotCards::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    const ContentCache<SampleSummary>::Pass pass(summaries_, run.dataset.contents);
    if (!run.batch) {
        drawHint(painter, area,
                 run.status.isLive() ? "Waiting for the program's first batch…"
                 : run.runningAhead  ? "Loading the first batch…"
                                     : "This run delivered no batch.");
        return 0;
    }
    const std::size_t unmarked = run.batch->slots.empty() && run.values ? run.values->cards.size() : 0;
    if (run.batch->slots.empty() && unmarked == 0 && !covers(run.evidence, Evidence::Samples)) {
        drawHint(painter, area, "Not measured: this run marked its batches, but not their samples.");
        return 0;
    }
    const BatchDetail& batch = *run.batch;
    const std::size_t count = unmarked > 0 ? unmarked : batch.slots.size() + batch.failures.size();
    CardGrid grid = gridFor(count, area.size());
    const auto rows = std::ceil(static_cast<double>(count) / grid.columns);
    if (rows * (grid.card.height() + cardGap) - cardGap > area.height())
        grid = gridFor(count, area.size() - QSizeF(12, 0));
    const auto cardOf = [&](std::size_t index) {
        const std::size_t row = index / grid.columns;
        const QPointF place(static_cast<double>(index % grid.columns) * (grid.card.width() + cardGap),
                            static_cast<double>(row) * (grid.card.height() + cardGap));
        return QRectF(area.topLeft() + place, grid.card);
    };
    const int side = pictureSideFor(*this, grid.card.width() - 12);
    std::vector<std::size_t> shown;
    for (std::size_t index = 0; index < count; ++index) {
        if (!isShown(cardOf(index))) continue;
        shown.push_back(index);
        if (unmarked > 0)
            paintUnmarkedSlot(painter, cardOf(index), run.values->cards[index], index);
        else if (index < batch.slots.size())
            paintSlot(painter, cardOf(index), run, static_cast<std::uint32_t>(index), side);
        else
            paintFailure(painter, cardOf(index), batch.failures[index - batch.slots.size()]);
    }
    // Asking now lets a step show its pictures at once.
    for (const BatchDetail& adjacent : run.batches.adjacent) {
        for (const std::size_t index : shown) {
            if (index >= adjacent.slots.size()) break;
            const auto [key, compute] = requestFor(adjacent, index, side);
            summaries_.fetchAhead(key, compute);
        }
    }
    if (std::exchange(revealed_, run.selection.slot) != run.selection.slot && revealed_)
        scrollIntoView(cardOf(*revealed_));
    return count == 0 ? 0 : cardOf(count - 1).bottom() - area.top();
}

void SlotCards::paintSlot(QPainter& painter, const QRectF& card, const RunViewState& run, std::uint32_t slot,
                          int side) {
    const BatchDetail& batch = *run.batch;
    const std::uint64_t sample = batch.slots[slot].read.sample;
    const FieldDetail* field = mainField(batch, slot, run.values ? run.values->field : "");
    const SamplePlacement* place = field ? &field->tensor.samples[slot] : nullptr;
    const auto [key, compute] = requestFor(batch, slot, side);
    const auto summary = summaries_.find(key, compute);
    const QString index = QString("#%1").arg(sample);
    const BatchPreview::Card* captured =
        run.values && slot < run.values->cards.size() ? &run.values->cards[slot] : nullptr;
    const QString extent = captured && !captured->extent.empty() ? qs(captured->extent)
                           : place                               ? qs(formatExtent(place->extent))
                                                                 : "";
    const bool twoLines = card.height() > 110 && card.width() < 118;

    fillRounded(painter, card, theme().panel, cardRadius);
    const QRectF stage = card.adjusted(7, 7, -7, twoLines ? -40 : -23);
    const bool plane = place && place->extent.size() >= 2;
    if (captured && !captured->picture.empty()) {
        paintCaptured(painter, stage, captured->picture, field, slot);
    } else if (captured && !captured->text.empty()) {
        paintValues(painter, stage, place, qs(captured->text),
                    field ? static_cast<double>(field->largestSlotBytes) : 0);
    } else if (summary && summary->error) {
        drawParagraph(painter, stage.topLeft(), stage.width(), qs(summary->error->cause), Face::Small, theme().fault,
                      std::max(1, static_cast<int>(stage.height() / 17)));
    } else if (plane) {
        const QRectF filled = paintPadding(painter, stage, *field, slot);
        if (summary && summary->pictureField == field->tensor.field && !summary->picture.empty())
            drawPicture(painter, filled, summary->picture);
        else
            painter.fillRect(filled, run.dataset.contents ? theme().track : theme().data);
    } else if (summary && !summary->picture.empty()) {
        drawPicture(painter, fitted(QSizeF(summary->picture.width, summary->picture.height), stage), summary->picture);
    } else {
        QString values = !run.dataset.contents && place ? qs(formatBytes(place->dataBytes)) : "";
        for (const FieldSummary& text : summary ? summary->fields : std::vector<FieldSummary>()) {
            if (!field || text.name == field->tensor.field) values = qs(text.value);
        }
        paintValues(painter, stage, place, values, field ? static_cast<double>(field->largestSlotBytes) : 0);
    }
    QRectF caption(stage.left(), stage.bottom() + 3, stage.width(), 17);
    const double indexWidth = drawText(painter, caption, index, Face::MonoSmall, theme().text);
    if (twoLines)
        drawText(painter, caption.translated(0, 16), extent, Face::MonoSmall, theme().muted);
    else
        drawTextIfItFits(painter, caption.adjusted(indexWidth + 5, 0, 0, 0), extent, Face::MonoSmall, theme().muted,
                         Qt::AlignRight);

    const bool selected = run.selection.slot == slot && run.selection.batch == batch.record.start.batch;
    if (selected || hovered_ == slot)
        strokeRounded(painter, card, withAlpha(theme().accent, selected ? 1 : 0.55), cardRadius, 2);
    addHotspot({card,
                QString("Slot %1: sample %2, %3").arg(slot).arg(sample).arg(extent) +
                    (captured && !captured->label.empty() ? "\n" + qs(captured->label) : "") +
                    (captured ? describeMarks(captured->picture.marks) : ""),
                selecting(Selection::ofSlot(batch.record.start.batch, slot)), [this, slot] { onHover_(slot); }});
}

void SlotCards::paintUnmarkedSlot(QPainter& painter, const QRectF& card, const BatchPreview::Card& values,
                                  std::size_t slot) {
    fillRounded(painter, card, theme().panel, cardRadius);
    const QRectF stage = card.adjusted(7, 7, -7, -23);
    if (values.picture.empty())
        paintValues(painter, stage, nullptr, qs(values.text), 0);
    else
        paintCaptured(painter, stage, values.picture, nullptr, 0);
    drawText(painter, {stage.left(), stage.bottom() + 3, stage.width(), 17}, QString("slot %1").arg(slot),
             Face::MonoSmall, theme().muted);
    addHotspot({card, (QString("Slot %1\n").arg(slot) + qs(values.label)).trimmed()});
}

void SlotCards::paintFailure(QPainter& painter, const QRectF& card, const event::SampleFailed& failure) {
    fillHatched(painter, card.adjusted(2, 2, -2, -2), withAlpha(theme().fault, 0.3));
    strokeRounded(painter, card, theme().fault, cardRadius);
    drawText(painter, card.adjusted(4, 0, -4, -16), "left out", Face::Strong, theme().fault, Qt::AlignHCenter);
    drawText(painter, {card.left() + 7, card.bottom() - 20, card.width() - 14, 17}, QString("#%1").arg(failure.sample),
             Face::MonoSmall, theme().text);
    addHotspot({card, QString("Sample %1 was left out: ").arg(failure.sample) + qs(failure.message),
                selecting(Selection::ofSample(failure.sample))});
}

}  // namespace loaderscope::ui
