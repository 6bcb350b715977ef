#include "ui/memory/allocation_map_card.h"

#include "ui/widgets/chip.h"

#include <QAction>
#include <QBoxLayout>
#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr double addressWidth = 104;
constexpr double rowLabelWidth = 184;

void paintSpaceHeading(QPainter& painter, const QRectF& line, const MemoryMap& map) {
    drawText(painter, {line.topLeft(), QSizeF(rowLabelWidth - 10, line.height())}, qs(map.space.name), Face::Strong,
             theme().text);
    const std::string usage =
        formatBytes(map.usage.allocatedBytes) + " allocated, " + formatBytes(map.usage.reservedBytes) + " reserved";
    drawText(painter, line.adjusted(rowLabelWidth, 0, 0, 0), qs(usage), Face::Small, theme().muted);
}

}  // namespace

AllocationMapCard::AllocationMapCard(Workbench& workbench, std::function<void()> onScaleChanged)
    : RunView(workbench, "Allocation map", Backdrop::Card), onScaleChanged_(std::move(onScaleChanged)),
      fitRows_(new QAction("Stretch rows", this)), spaceChoice_(new QWidget) {
    setMinimumHeight(110);
    auto* row = new QHBoxLayout(spaceChoice_);
    row->setContentsMargins(0, 0, 10, 0);
    row->setSpacing(6);
    addHeaderWidget(spaceChoice_);
    fitRows_->setCheckable(true);
    auto* fitChip = new Chip(*fitRows_, Glyph::None);
    addHeaderWidget(fitChip);
    connect(fitRows_, &QAction::toggled, this, [this, fitChip](bool on) {
        fitChip->setActive(on);
        onScaleChanged_();
    });
}

void AllocationMapCard::showFrame(const FramePointer& frame) {
    const MemoryView& memory = *frame->run->memory;
    choices_ = memory.spaces;
    if (choices_.size() > 1) choices_.insert(choices_.begin(), {.name = "All"});
    while (spaceChips_.size() < choices_.size()) {
        spaceChips_.push_back(new Chip(
            "Memory space", [this, index = spaceChips_.size()] { workbench().showSpace(choices_.at(index).space); }));
        spaceChoice_->layout()->addWidget(spaceChips_.back());
    }
    for (std::size_t index = 0; index < spaceChips_.size(); ++index) {
        Chip& chip = *spaceChips_[index];
        chip.setVisible(index < choices_.size() && choices_.size() > 1);
        if (index >= choices_.size()) continue;
        chip.setLabel(qs(choices_[index].name));
        chip.setAccessibleName(qs(choices_[index].name) + " memory");
        chip.setProminent(choices_[index].space == memory.chosen);
    }
    RunView::showFrame(frame);
}

void AllocationMapCard::showNextSpace() {
    if (choices_.empty()) return;
    const auto shown = std::ranges::find(choices_, shownRun()->memory->chosen, &event::SpaceDeclared::space);
    workbench().showSpace(choices_[static_cast<std::size_t>(shown - choices_.begin() + 1) % choices_.size()].space);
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
    std::uint64_t longestRowBytes = 1;
    for (const SpaceView& space : shown) {
        rows += static_cast<double>(space.map.rows.size());
        longestRowBytes = std::max(longestRowBytes, space.map.longestRowBytes);
    }
    if (rows == 0) {
        drawHint(painter, area,
                 covers(run.evidence, Evidence::Allocations)
                     ? "Nothing is allocated here at the cursor. Step to another moment."
                     : "Not measured: this trace holds no allocations.");
        return 0;
    }
    const std::pair subject(run.runNumber, run.memory->chosen);
    mostRows_ = std::max(std::exchange(sizedFor_, subject) == subject ? mostRows_ : 1, rows);
    const double headingHeight = shown.size() > 1 ? 20 : 0;
    const double pitch = std::clamp(
        std::floor((area.height() - headingHeight * static_cast<double>(shown.size())) / mostRows_), 17.0, 52.0);
    const double gap = std::floor(pitch / 7);
    const bool selectionMoved = std::exchange(revealed_, run.selection.node) != run.selection.node;
    double top = area.top();
    for (const SpaceView& space : shown) {
        if (headingHeight > 0)
            paintSpaceHeading(painter, {area.left(), top, area.width(), headingHeight - 2}, space.map);
        top += headingHeight;
        for (const MapRow& row : space.map.rows) {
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
    drawText(painter, {line.topLeft(), QSizeF(addressWidth, line.height())}, address, Face::MonoSmall, theme().muted,
             Qt::AlignLeft, Qt::ElideLeft);
    drawText(painter, {line.topLeft(), QSizeF(rowLabelWidth - 10, line.height())}, size, Face::MonoSmall, theme().muted,
             Qt::AlignRight);
    const double pixelsPerByte =
        (line.width() - rowLabelWidth) / static_cast<double>(std::max<std::uint64_t>(1, fullWidthBytes));
    const auto boxOf = [&](std::uint64_t offsetBytes, std::uint64_t bytes) {
        return QRectF(line.left() + rowLabelWidth + pixelsPerByte * static_cast<double>(offsetBytes), line.top(),
                      std::max(3.0, pixelsPerByte * static_cast<double>(bytes)), line.height());
    };
    fillRounded(painter, boxOf(0, row.bytes), theme().track, 3);
    addHotspot({boxOf(0, row.bytes),
                QString(row.isSegment ? "Free, in the %1 segment at %2" : "Not ours, or free, in %1 of the heap at %2")
                    .arg(size, address)});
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
    if (mark.highlighted) strokeRounded(painter, shape, theme().text, 3, mark.block == run.selection.node ? 3 : 1.5);

    const QString size = qs(formatBytes(mark.spanBytes));
    QStringList words;
    if (mark.count > 1) words << qs(formatCount(mark.count, "block"));
    if (mark.batchNumber) words << QString("batch %1").arg(*mark.batchNumber);
    if (!mark.content.empty()) words << qs(mark.content);
    words << size;
    for (QStringList shown = words; box.width() > 30 && !shown.isEmpty(); shown.removeLast()) {
        if (drawTextIfItFits(painter, shape.adjusted(6, 0, -4, 0), shown.join(", "), Face::MonoSmall, inkOn(colour)))
            break;
    }
    addHotspot({box, words.join(", ") + QString(", at 0x%1").arg(row.address + mark.offsetBytes, 0, 16),
                selecting(Selection::ofNode(mark.block))});
}

}  // namespace loaderscope::ui
