#include "ui/memory/allocation_map_card.h"

#include "ui/memory/page_choice.h"
#include "ui/memory/space_choice.h"
#include "ui/widgets/chip.h"

#include <QAction>
#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr double addressWidth = 104;
constexpr double rowLabelWidth = 184;
constexpr double labelledPitch = 17;
constexpr double groupHeight = 18;

bool startsGroup(const MemoryMap& map, const MapRow& row) {
    return !row.group.empty() && (&row == map.rows.data() || (&row - 1)->group != row.group);
}

void paintSpaceHeading(QPainter& painter, const QRectF& line, const MemoryMap& map) {
    drawText(painter, {line.topLeft(), QSizeF(rowLabelWidth - 10, line.height())}, qs(map.space.name), Face::Strong,
             theme().text);
    const std::string usage =
        formatBytes(map.usage.allocatedBytes) + " allocated, " + formatBytes(map.usage.reservedBytes) + " reserved";
    drawText(painter, line.adjusted(rowLabelWidth, 0, 0, 0), qs(usage), Face::Small, theme().muted);
}

}  // namespace

AllocationMapCard::AllocationMapCard(Workbench& workbench, const PageChoice& pages,
                                     std::function<void()> onScaleChanged)
    : RunView(workbench, "Allocation map", Backdrop::Card), onScaleChanged_(std::move(onScaleChanged)),
      fitRows_(new QAction("Stretch rows", this)), spaces_(new SpaceChoice(workbench)) {
    setMinimumHeight(110);
    addHeaderWidget(spaces_);
    fitRows_->setCheckable(true);
    auto* fitChip = new Chip(*fitRows_, Glyph::None);
    addHeaderWidget(fitChip);
    addHeaderWidget(pages.makeChips());
    connect(fitRows_, &QAction::toggled, this, [this, fitChip](bool on) {
        fitChip->setActive(on);
        onScaleChanged_();
    });
}

void AllocationMapCard::showFrame(const FramePointer& frame) {
    spaces_->showSpaces(*frame->run->memory, width() > 1000 ? 5 : 3);
    RunView::showFrame(frame);
}

void AllocationMapCard::showNextSpace() {
    spaces_->chooseNext();
}

MapScale AllocationMapCard::scale() const {
    return {std::max(1, qRound(bodyRect().width() - rowLabelWidth)), fitRows_->isChecked()};
}

void AllocationMapCard::resizeEvent(QResizeEvent* event) {
    RunView::resizeEvent(event);
    onScaleChanged_();
}

double AllocationMapCard::paintRun(QPainter& painter, const QRectF& area, const RunFrame& run) {
    const std::vector<SpaceView>& shown = run.memory->shown;
    double rows = 0;
    double groups = 0;
    std::uint64_t longestRowBytes = 1;
    for (const SpaceView& space : shown) {
        rows += static_cast<double>(space.map.rows.size());
        for (const MapRow& row : space.map.rows) groups += startsGroup(space.map, row) ? 1 : 0;
        longestRowBytes = std::max(longestRowBytes, space.map.longestRowBytes);
    }
    if (rows == 0) {
        drawHint(painter, area,
                 covers(run.evidence, Evidence::Allocations) || covers(run.evidence, Evidence::GpuMemory)
                     ? "Nothing is allocated here at the cursor. Step to another moment."
                     : "Not measured: this trace holds no allocations.");
        return 0;
    }
    const std::pair subject(run.runNumber, run.memory->chosen);
    mostRows_ = std::max(std::exchange(sizedFor_, subject) == subject ? mostRows_ : 1, rows);
    const double headingHeight = shown.size() > 1 ? 20 : 0;
    const double room = std::floor(
        (area.height() - headingHeight * static_cast<double>(shown.size()) - groupHeight * groups) / mostRows_);
    // Where most rows would be out of sight, they give up their labels to show the whole.
    const bool dense = room < labelledPitch / 2 && !fitRows_->isChecked();
    const double pitch = dense ? std::max(room, 3.0) : std::clamp(room, labelledPitch, 52.0);
    const double gap = std::max(1.0, std::floor(pitch / 7));
    const bool selectionMoved = std::exchange(revealed_, run.selection.node) != run.selection.node;
    double top = area.top();
    for (const SpaceView& space : shown) {
        if (headingHeight > 0)
            paintSpaceHeading(painter, {area.left(), top, area.width(), headingHeight - 2}, space.map);
        top += headingHeight;
        for (const MapRow& row : space.map.rows) {
            if (startsGroup(space.map, row)) {
                drawText(painter, {area.left(), top, area.width(), groupHeight - 2}, qs(row.group), Face::Small,
                         theme().text);
                top += groupHeight;
            }
            const QRectF line(area.left(), top, area.width(), pitch - gap);
            top += pitch;
            if (selectionMoved && std::ranges::any_of(row.marks, &MapMark::highlighted)) scrollIntoView(line);
            if (isShown(line)) paintRow(painter, line, row, fitRows_->isChecked() ? row.bytes : longestRowBytes, run);
        }
    }
    return top - gap - area.top();
}

void AllocationMapCard::paintRow(QPainter& painter, const QRectF& line, const MapRow& row, std::uint64_t fullWidthBytes,
                                 const RunFrame& run) {
    const QString address = QString("0x%1").arg(row.address, 0, 16);
    const QString size = qs(formatBytes(row.bytes));
    const bool labelled = line.height() >= 12;
    if (labelled) {
        drawText(painter, {line.topLeft(), QSizeF(addressWidth, line.height())}, address, Face::MonoSmall,
                 theme().muted, Qt::AlignLeft, Qt::ElideLeft);
        drawText(painter, {line.topLeft(), QSizeF(rowLabelWidth - 10, line.height())}, size, Face::MonoSmall,
                 theme().muted, Qt::AlignRight);
    }
    const double labelWidth = labelled ? rowLabelWidth : 0;
    const double pixelsPerByte =
        (line.width() - labelWidth) / static_cast<double>(std::max<std::uint64_t>(1, fullWidthBytes));
    const auto boxOf = [&](std::uint64_t offsetBytes, std::uint64_t bytes) {
        return QRectF(line.left() + labelWidth + pixelsPerByte * static_cast<double>(offsetBytes), line.top(),
                      std::max(3.0, pixelsPerByte * static_cast<double>(bytes)), line.height());
    };
    fillRounded(painter, boxOf(0, row.bytes), theme().track, 3);
    addHotspot({boxOf(0, row.bytes), row.isSegment
                                         ? QString("Free, in the %1 %2 at %3").arg(size, qs(row.kind), address)
                                         : QString("Not ours, or free, in %1 of the heap at %2").arg(size, address)});
    // Highlighted marks go last, so that no neighbour covers a tiny one.
    for (const bool highlighted : {false, true}) {
        for (const MapMark& mark : row.marks) {
            if (mark.highlighted == highlighted)
                paintMark(painter, boxOf(mark.offsetBytes, mark.spanBytes), row, mark, run);
        }
    }
}

void AllocationMapCard::paintMark(QPainter& painter, const QRectF& box, const MapRow& row, const MapMark& mark,
                                  const RunFrame& run) {
    const QColor colour = theme().category(mark.site);
    const QRectF shape = box.width() > 5 ? box.adjusted(0, 0, -1, 0) : box;
    if (box.width() > 8)
        fillRounded(painter, shape, colour, 3);
    else
        painter.fillRect(shape, colour);
    if (mark.freeDeferred) fillHatched(painter, shape, theme().panel);
    if (mark.highlighted) strokeRounded(painter, shape, theme().text, 3, mark.block == run.selection.node ? 3 : 1.5);

    const QString size = qs(formatBytes(mark.spanBytes));
    QStringList words;
    if (mark.count > 1) words << qs(formatCount(mark.count, "block"));
    if (mark.batchNumber) words << QString("batch %1").arg(*mark.batchNumber);
    if (!mark.content.empty()) words << qs(mark.content);
    words << size;
    if (mark.freeDeferred) words << "waiting for another stream";
    for (QStringList shown = words; box.width() > 30 && box.height() >= 12 && !shown.isEmpty(); shown.removeLast()) {
        if (drawTextIfItFits(painter, shape.adjusted(6, 0, -4, 0), shown.join(", "), Face::MonoSmall, inkOn(colour)))
            break;
    }
    addHotspot({box, words.join(", ") + QString(", at 0x%1").arg(row.address + mark.offsetBytes, 0, 16),
                selecting(Selection::ofNode(mark.block))});
}

}  // namespace loaderscope::ui
