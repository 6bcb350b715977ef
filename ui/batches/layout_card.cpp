#include "ui/batches/layout_card.h"

#include "core/views/naming.h"
#include "ui/widgets/page_choice.h"

#include <cmath>
#include <fmt/format.h>

namespace loaderscope::ui {
namespace {

constexpr double titleHeight = 24;
constexpr double offsetsHeight = 18;
constexpr double figuresHeight = 50;

std::uint64_t capacityOf(const FieldDetail& field) {
    std::uint64_t bytes = 0;
    for (const FieldBlock& block : field.blocks) bytes += block.bytes;
    return bytes;
}

QString factsOf(const FieldDetail& field) {
    const event::TensorDescribed& tensor = field.tensor;
    std::vector<std::string> facts{tensorName(tensor)};
    if (!tensor.layout.empty()) facts.push_back(tensor.layout);
    facts.emplace_back(tensor.contiguous ? "contiguous" : "noncontiguous");
    facts.push_back(fmt::format("{}, {}", formatCount(field.blocks.size(), "buffer"), formatBytes(capacityOf(field))));
    if (!field.route.empty()) facts.push_back(fmt::format("{}", fmt::join(field.route, " → ")));
    if (!tensor.device.empty() && (field.route.empty() || tensor.device != "cpu")) facts.push_back(tensor.device);
    if (tensor.strides.size() > 1) facts.push_back("strides " + formatShape(tensor.strides));
    return qs(fmt::format("{}", fmt::join(facts, "  ")));
}

/// The parts of a slot, from 0 to 1, that hold the sample. Padding on an inner axis lies between its rows.
struct SlotFill {
    double outer = 1;  ///< Along the outermost axis: the rest is one stretch of padding at the end.
    double inner = 1;  ///< Of each row before that.
};

SlotFill fillOf(const event::TensorDescribed& tensor, const SamplePlacement& place) {
    if (place.slotBytes == 0) return {};
    const double share = static_cast<double>(place.dataBytes) / static_cast<double>(place.slotBytes);
    if (place.extent.empty() || tensor.shape.size() != place.extent.size() + 1 || place.extent[0] <= 0 ||
        tensor.shape[1] < place.extent[0])
        return {share, 1};
    const double outer = static_cast<double>(place.extent[0]) / static_cast<double>(tensor.shape[1]);
    return {outer, std::min(1.0, share / outer)};
}

void paintFigures(QPainter& painter, const QRectF& row, const BatchDetail& batch) {
    std::uint64_t data = 0;
    std::uint64_t padding = 0;
    std::uint64_t spare = 0;
    std::size_t moves = 0;
    for (const FieldDetail& field : batch.fields) {
        data += field.dataBytes;
        padding += field.paddingBytes;
        spare += field.spareBytes;
        moves = std::max(moves, std::max<std::size_t>(field.route.size(), 1) - 1);
    }
    QRectF cell(row.topLeft(), QSizeF(std::min(190.0, row.width() / 4), 26));
    const auto figure = [&](const std::string& value, const std::string& label, const QColor& colour) {
        drawText(painter, cell, qs(value), Face::Figure, colour);
        drawText(painter, cell.translated(0, 22), qs(label), Face::Small, theme().muted);
        cell.translate(cell.width(), 0);
    };
    figure(formatBytes(data), "sample data", theme().text);
    figure(formatBytes(padding),
           padding == 0
               ? "padding"
               : "padding, " + formatPercent(static_cast<double>(padding) / static_cast<double>(padding + data)),
           padding == 0 ? theme().text : theme().warning);
    figure(formatBytes(spare), "spare capacity", theme().text);
    figure(formatCount(moves), moves == 1 ? "copy since collation" : "copies since collation", theme().text);
}

}  // namespace

LayoutCard::LayoutCard(Workbench& workbench, const PageChoice& pages, SlotHover onHover)
    : RunView(workbench, "Layout, to scale", Backdrop::Card), onHover_(std::move(onHover)) {
    setMinimumHeight(130);
    addHeaderWidget(pages.makeChips());
}

void LayoutCard::setHovered(std::optional<std::uint32_t> slot) {
    if (std::exchange(hovered_, slot) != slot) update();
}

void LayoutCard::paintHeader(QPainter& painter, const QRectF& area) {
    drawLegend(painter, area,
               {{"sample data", theme().data},
                {"padding", theme().warning, LegendEntry::Swatch::Hatched},
                {"spare capacity", theme().track},
                {"shared with another owner", theme().teal, LegendEntry::Swatch::Outline}});
}

double LayoutCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    if (!run.batch || run.batch->fields.empty()) {
        const bool measured = covers(run.evidence, Evidence::Layouts) || run.runningAhead;
        drawHint(painter, area,
                 !measured   ? "Not measured: this run did not describe its tensors."
                 : run.batch ? "This batch has no fields."
                             : "A batch's bytes are drawn here.");
        return 0;
    }
    const std::vector<FieldDetail>& fields = run.batch->fields;
    const FieldDetail* largest = &*std::ranges::max_element(fields, {}, capacityOf);
    const auto count = static_cast<double>(fields.size());
    const double smallBar = area.height() > 90 * count + figuresHeight ? 28 : 18;
    const double fixedHeight = count * (titleHeight + 8) + (count - 1) * smallBar + offsetsHeight + figuresHeight;
    const double largeBar = std::clamp(area.height() - fixedHeight, 30.0, 88.0);
    double y = area.top();
    for (const FieldDetail& field : fields) {
        const bool main = &field == largest;
        const QRectF title(area.left(), y, area.width(), titleHeight - 4);
        const QRectF bar(area.left(), y + titleHeight, area.width(), main ? largeBar : smallBar);
        y = bar.bottom() + 8 + (main ? offsetsHeight : 0);
        if (!isShown(title.united(bar).adjusted(0, 0, 0, offsetsHeight))) continue;
        const double nameWidth = drawText(painter, title.adjusted(0, 0, -title.width() * 0.7, 0),
                                          qs(field.tensor.field), Face::Strong, theme().text);
        drawText(painter, title.adjusted(nameWidth + gutter, 0, 0, 0), factsOf(field), Face::Mono, theme().muted);
        addHotspot(
            {title, qs(field.tensor.field) + ": " + factsOf(field), selecting(Selection::ofNode(field.tensor.object))});
        paintBuffers(painter, bar, field, run, main);
    }
    y = std::max(y, area.bottom() - figuresHeight);
    paintFigures(painter, {area.left(), y + 2, area.width(), figuresHeight}, *run.batch);
    return y + figuresHeight - area.top();
}

void LayoutCard::paintBuffers(QPainter& painter, const QRectF& bar, const FieldDetail& field, const RunViewState& run,
                              bool withOffsets) {
    const auto blocks = static_cast<double>(field.blocks.size());
    const double gap = blocks > bar.width() / 16 ? 0 : 5;
    const double scale =
        (bar.width() - gap * (blocks - 1)) / static_cast<double>(std::max<std::uint64_t>(capacityOf(field), 1));
    std::unordered_map<NodeId, double> lefts;
    double x = bar.left();
    for (const FieldBlock& block : field.blocks) {
        const QRectF box(x, bar.top(), static_cast<double>(block.bytes) * scale, bar.height());
        lefts.emplace(block.id, x);
        x = box.right() + gap;
        fillRounded(painter, box, theme().track, 3);
        if (run.selection.node == block.id) strokeRounded(painter, box.adjusted(-2, -2, 2, 2), theme().accent, 4, 1.5);
        if (box.width() >= 3) {
            addHotspot({box,
                        qs(fmt::format("Buffer #{}: {}, {}", fmt::underlying(block.id), formatBytes(block.bytes),
                                       block.space)),
                        selecting(Selection::ofNode(block.id))});
        }
    }
    double paintedUpTo = -1;
    double labelledUpTo = -1;
    for (std::uint32_t slot = 0; slot < field.tensor.samples.size(); ++slot) {
        const SamplePlacement& place = field.tensor.samples[slot];
        if (!lefts.contains(place.block)) continue;
        const double left = lefts[place.block] + static_cast<double>(place.offsetBytes) * scale;
        const QRectF box(
            QPointF(std::round(left), bar.top()),
            QPointF(std::max(std::round(left + static_cast<double>(place.slotBytes) * scale), std::round(left) + 1),
                    bar.bottom()));
        if (std::exchange(paintedUpTo, box.right()) == box.right() && run.selection.slot != slot && hovered_ != slot)
            continue;
        paintSlot(painter, box, field, slot, run);
        if (!withOffsets || box.left() < labelledUpTo) continue;
        const QString offset =
            qs(field.blocks.size() > 1 && place.offsetBytes == 0 ? fmt::format("#{}", fmt::underlying(place.block))
                                                                 : formatBytes(place.offsetBytes));
        const QRectF label(QPointF(box.left(), bar.bottom() + 2), QPointF(bar.right(), bar.bottom() + offsetsHeight));
        drawTextIfItFits(painter, label, offset, Face::MonoSmall, theme().muted);
        labelledUpTo = box.left() + textWidth(offset, Face::MonoSmall) + gutter;
    }
}

void LayoutCard::paintSlot(QPainter& painter, const QRectF& box, const FieldDetail& field, std::uint32_t slot,
                           const RunViewState& run) {
    const SamplePlacement& place = field.tensor.samples[slot];
    const BatchId batch = run.batch->record.start.batch;
    const bool selected = run.selection.slot == slot && run.selection.batch == batch;
    const QColor ink = selected ? theme().accent : hovered_ == slot ? theme().category(6) : theme().data;
    const QRectF inside = box.width() > 4 ? box.adjusted(0, 0, -1, 0) : box;
    const SlotFill fill = fillOf(field.tensor, place);
    const QRectF filled(inside.topLeft(),
                        QSizeF(std::round(inside.width() * fill.outer), std::round(inside.height() * fill.inner)));
    if (place.slotBytes > place.dataBytes) fillHatched(painter, inside, withAlpha(theme().warning, 0.7));
    painter.fillRect(filled, ink);
    if (box.width() > 4) painter.fillRect(QRectF(inside.topRight(), box.bottomRight()), theme().panel);
    if (place.relation == Relation::Shares || place.relation == Relation::Borrows)
        strokeRounded(painter, inside, theme().teal, 0, 2);
    if (filled.height() >= 12)
        drawTextIfItFits(painter, filled, QString::number(slot), Face::MonoSmall, inkOn(ink), Qt::AlignHCenter);
    std::string tip = fmt::format("{}, slot {}: {}, {} at byte {}; it {} its buffer", field.tensor.field, slot,
                                  formatExtent(place.extent), formatBytes(place.dataBytes),
                                  formatCount(place.offsetBytes), verbFor(place.relation));
    if (place.slotBytes > place.dataBytes) tip += "\n" + formatBytes(place.slotBytes - place.dataBytes) + " of padding";
    if (fill.inner < 1) tip += ", part of it after each row (drawn below the data)";
    addHotspot({box, qs(tip), selecting(Selection::ofSlot(batch, slot)), [this, slot] { onHover_(slot); }});
}

}  // namespace loaderscope::ui
