#include "ui/memory/allocation_map_card.h"

#include "ui/memory/no_blocks.h"
#include "ui/memory/role_colours.h"
#include "ui/memory/space_choice.h"
#include "ui/widgets/chip.h"
#include "ui/widgets/page_choice.h"

#include <QAction>
#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr double addressWidth = 104;
constexpr double rowLabelWidth = 184;
constexpr double labelledPitch = 17;
constexpr double packedPitch = 20;
constexpr double packedGap = 5;
constexpr double groupHeight = 18;

QString addressOf(const MapRow& row) {
    return QString("0x%1").arg(row.address, 0, 16);
}

void paintRowLabel(QPainter& painter, const QRectF& area, const MapRow& row) {
    drawText(painter, {area.topLeft(), QSizeF(addressWidth, area.height())},
             row.isPacked ? qs(row.label) : addressOf(row), row.isPacked ? Face::Small : Face::MonoSmall, theme().muted,
             Qt::AlignLeft, Qt::ElideLeft);
    drawText(painter, area, qs(formatBytes(row.bytes)), Face::MonoSmall, theme().muted, Qt::AlignRight);
}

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

void AllocationMapCard::present(const ViewStatePointer& viewState) {
    spaces_->showSpaces(*viewState->run->memory, width() > 1000 ? 5 : 3);
    RunView::present(viewState);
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

double AllocationMapCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    const std::vector<SpaceView>& shown = run.memory->shown;
    double rows = 0;
    double groups = 0;
    std::uint64_t longestRowBytes = 1;
    std::uint64_t peakBytes = 1;
    std::set<MemoryRole> roles;
    for (const SpaceView& space : shown) {
        rows += static_cast<double>(space.map.rows.size());
        for (const MapRow& row : space.map.rows) {
            groups += startsGroup(space.map, row) ? 1 : 0;
            for (const MapMark& mark : row.marks) {
                if (mark.role) roles.insert(*mark.role);
            }
        }
        peakBytes += space.map.peakReservedBytes;
        longestRowBytes = std::max(longestRowBytes, space.map.longestRowBytes);
    }
    if (rows == 0) {
        drawHint(painter, area, whyNoBlocks(run, "Nothing is allocated here at the cursor. Step to another moment."));
        return 0;
    }
    const std::pair subject(run.runNumber, run.memory->chosen);
    mostRows_ = std::max(std::exchange(sizedFor_, subject) == subject ? mostRows_ : 1, rows);
    const double headingHeight = shown.size() > 1 ? 20 : 0;
    const double legendHeight = roles.empty() ? 0 : 22;
    drawRoleLegend(painter, {area.topLeft(), QSizeF(area.width(), 16)}, roles);
    const double height =
        area.height() - legendHeight - headingHeight * static_cast<double>(shown.size()) - groupHeight * groups;
    const double room = std::floor(height / mostRows_);
    // Where most rows would be out of sight, segments give up their labels and share lines.
    const bool packed = room < labelledPitch * 0.7 && !fitRows_->isChecked();
    const double lines = std::max(1.0, std::floor(height / packedPitch) - groups / 2);
    const double pitch = packed ? packedPitch : std::clamp(room, labelledPitch, 52.0);
    const double gap = std::max(2.0, std::floor(pitch / 7));
    const double left = area.left() + (packed ? 0 : rowLabelWidth);
    // A line's end is seldom filled, and each segment is followed by a gap.
    const double packedWidth = std::max(area.width() * lines * 0.8 - (packedGap + 1) * mostRows_, area.width());
    const double sharedScale = std::min((area.right() - left) / static_cast<double>(longestRowBytes),
                                        packed ? packedWidth / static_cast<double>(peakBytes) : area.width());
    const double labelledScale = (area.width() - rowLabelWidth) / static_cast<double>(longestRowBytes);
    const bool selectionMoved = std::exchange(revealed_, run.selection) != run.selection &&
                                (run.selection.node != NodeId::None || !run.selection.owner.empty());
    double top = area.top() + legendHeight;
    for (const SpaceView& space : shown) {
        if (headingHeight > 0)
            paintSpaceHeading(painter, {area.left(), top, area.width(), headingHeight - 2}, space.map);
        top += headingHeight;
        double nextX = area.right();  // The first row starts a line.
        for (const MapRow& row : space.map.rows) {
            if (startsGroup(space.map, row)) {
                drawText(painter, {area.left(), top, area.width(), groupHeight - 2}, qs(row.group), Face::Small,
                         theme().text);
                top += groupHeight;
                nextX = area.right();
            }
            // A row that has a role for its label keeps its own line.
            const bool sharesLine = packed && !row.isPacked;
            const double scale = sharesLine || !packed ? sharedScale : labelledScale;
            const double width =
                fitRows_->isChecked() ? area.right() - left : std::max(3.0, scale * static_cast<double>(row.bytes));
            if (!sharesLine || nextX + width > area.right()) {
                nextX = sharesLine ? left : area.left() + rowLabelWidth;
                top += pitch;
            }
            const QRectF bar(nextX, top - pitch, width, pitch - gap);
            nextX = sharesLine ? bar.right() + packedGap : area.right();
            if (selectionMoved && std::ranges::any_of(row.marks, &MapMark::highlighted)) scrollIntoView(bar);
            if (!isShown(bar)) continue;
            if (!sharesLine) paintRowLabel(painter, {area.left(), bar.top(), rowLabelWidth - 10, bar.height()}, row);
            paintRow(painter, bar, row, run);
        }
    }
    return top - gap - area.top();
}

void AllocationMapCard::paintRow(QPainter& painter, const QRectF& bar, const MapRow& row, const RunViewState& run) {
    const QString size = qs(formatBytes(row.bytes));
    const double pixelsPerByte = bar.width() / static_cast<double>(std::max<std::uint64_t>(1, row.bytes));
    const auto boxOf = [&](std::uint64_t offsetBytes, std::uint64_t bytes) {
        const double width = std::max(3.0, pixelsPerByte * static_cast<double>(bytes));
        return QRectF(std::min(bar.left() + pixelsPerByte * static_cast<double>(offsetBytes), bar.right() - width),
                      bar.top(), width, bar.height());
    };
    fillRounded(painter, bar, theme().track, 3);
    addHotspot({bar, row.isSegment ? QString("Free, in the %1 %2 at %3").arg(size, qs(row.kind), addressOf(row))
                                   : QString("Not ours, or free, in %1 of the heap at %2").arg(size, addressOf(row))});
    // Highlighted marks go last, so that no neighbour covers a tiny one.
    for (const bool highlighted : {false, true}) {
        for (const MapMark& mark : row.marks) {
            if (mark.highlighted == highlighted) paintMark(painter, boxOf(mark.offsetBytes, mark.spanBytes), mark, run);
        }
    }
}

void AllocationMapCard::paintMark(QPainter& painter, const QRectF& box, const MapMark& mark, const RunViewState& run) {
    const QColor colour = colourOf(mark.role, mark.site);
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
    const auto label = [&](const QString& text) {
        return drawTextIfItFits(painter, shape.adjusted(6, 0, -4, 0), text, Face::MonoSmall, inkOn(colour));
    };
    if (box.width() > 30) {
        QStringList shown = words;
        while (!shown.isEmpty() && !label(shown.join(", "))) shown.removeLast();
        if (shown.isEmpty()) label(size);
    }
    if (mark.role) words << qs(nameOf(*mark.role));
    addHotspot({box, words.join(", ") + QString(", at 0x%1").arg(mark.address, 0, 16),
                selecting(Selection::ofNode(mark.block))});
}

}  // namespace loaderscope::ui
