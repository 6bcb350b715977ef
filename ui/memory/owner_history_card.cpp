#include "ui/memory/owner_history_card.h"

#include "ui/memory/role_colours.h"
#include "ui/widgets/chip.h"

namespace loaderscope::ui {
namespace {

double xOf(std::int64_t timeNs, const QRectF& plot, const AccountView& account) {
    const double share = static_cast<double>(timeNs) / static_cast<double>(std::max<std::int64_t>(account.endNs, 1));
    return plot.left() + std::clamp(share, 0.0, 1.0) * plot.width();
}

}  // namespace

OwnerHistoryCard::OwnerHistoryCard(Workbench& workbench)
    : RunView(workbench, "Over time", Backdrop::Card), host_(new Chip("Host", [this] { choose(false); })),
      gpu_(new Chip("GPU", [this] { choose(true); })) {
    setMinimumSize(220, 110);
    host_->setAccessibleName("Host memory over time");
    gpu_->setAccessibleName("GPU memory over time");
    gpu_->setToolTip("What variables hold on the GPUs between two steps.");
    addHeaderWidget(host_);
    addHeaderWidget(gpu_);
}

void OwnerHistoryCard::choose(bool showsGpu) {
    showsGpu_ = isGpuShown_ = showsGpu;
    host_->setProminent(!showsGpu);
    gpu_->setProminent(showsGpu);
    update();
}

void OwnerHistoryCard::present(const ViewStatePointer& viewState) {
    const AccountView& account = *viewState->run->memory->account;
    const bool hasGpu = !account.gpuHistory->layers.empty();
    isGpuShown_ = hasGpu && showsGpu_.value_or(account.gpuHistory->highestBytes > account.hostHistory->highestBytes);
    for (Chip* chip : {host_, gpu_}) {
        chip->setVisible(hasGpu);
        chip->setProminent((chip == gpu_) == isGpuShown_);
    }
    RunView::present(viewState);
}

double OwnerHistoryCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    constexpr double labelHeight = 17;
    if (!run.memory || !run.memory->account) return 0;
    const AccountView& account = *run.memory->account;
    const OwnerHistory& history = isGpuShown_ ? *account.gpuHistory : *account.hostHistory;
    if (history.layers.empty()) return 0;
    const QRectF plot = area.adjusted(0, labelHeight, 0, -labelHeight - 4);
    drawText(painter, {area.topLeft(), QSizeF(area.width(), labelHeight - 2)},
             qs("at most " + formatBytes(history.highestBytes) + " between steps"), Face::Small, theme().muted);
    const QRectF axis(area.left(), plot.bottom() + 6, area.width(), labelHeight - 2);
    drawText(painter, axis, "each tick is a count", Face::Small, theme().muted);
    drawText(painter, axis, qs(formatDuration(account.endNs)), Face::MonoSmall, theme().muted, Qt::AlignRight);
    painter.fillRect(plot, withAlpha(theme().track, 0.35));
    const std::vector<Label> labels = paintLayers(painter, plot, history, run);
    for (const Moment& moment : history.moments) {
        const double x = xOf(moment.timeNs, plot, account);
        painter.fillRect(QRectF(x - 0.5, plot.bottom() + 1, 1.5, 5), theme().muted);
        addHotspot({{x - 4, plot.bottom(), 8, labelHeight},
                    qs("Go to the count at " + formatDuration(moment.timeNs)),
                    [this, sequence = moment.sequence] { workbench().seekEvent(sequence); }});
    }
    if (account.isSinceChosen) {
        const double x = xOf(account.sinceNs, plot, account);
        painter.setPen(QPen(theme().warning, 1.5, Qt::DashLine));
        painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom()));
    }
    drawCursorLine(painter, xOf(account.cursorNs, plot, account), plot.top(), plot.bottom());
    for (const auto& [place, name, colour] : labels) {
        // The patch keeps the lines from crossing the name.
        const double width = std::min(textWidth(name, Face::Small), place.width());
        painter.fillRect(QRectF(place.right() - width - 2, place.center().y() - 7, width + 4, 14), colour);
        drawText(painter, place, name, Face::Small, inkOn(colour), Qt::AlignRight);
    }
    return 0;
}

std::vector<OwnerHistoryCard::Label> OwnerHistoryCard::paintLayers(QPainter& painter, const QRectF& plot,
                                                                   const OwnerHistory& history,
                                                                   const RunViewState& run) {
    const AccountView& account = *run.memory->account;
    const double pixelsPerByte = plot.height() / static_cast<double>(std::max<std::uint64_t>(history.highestBytes, 1));
    std::vector<Label> labels;
    QPolygonF floor;
    for (const Moment& moment : history.moments) floor << QPointF(xOf(moment.timeNs, plot, account), plot.bottom());
    // The last census stands until the run's end.
    floor << QPointF(plot.right(), plot.bottom());
    for (const OwnerHistory::Layer& layer : history.layers) {
        QPolygonF top = floor;
        for (qsizetype index = 0; index < top.size(); ++index) {
            const std::size_t census = std::min(static_cast<std::size_t>(index), layer.bytes.size() - 1);
            top[index].ry() -= pixelsPerByte * static_cast<double>(layer.bytes[census]);
        }
        QPolygonF shape = top;
        std::ranges::reverse_copy(floor, std::back_inserter(shape));
        const bool isSelected = !layer.key.empty() && layer.key == run.selection.owner;
        painter.setPen(QPen(isSelected ? theme().text : theme().panel, isSelected ? 2 : 0.6));
        painter.setBrush(colourOf(layer.role));
        painter.drawPolygon(shape);
        painter.setBrush(Qt::NoBrush);

        const QRectF end(QPointF(std::max(floor.front().x(), plot.right() - plot.width() / 2), top.back().y()),
                         floor.back());
        if (end.height() >= 15) labels.push_back({end.adjusted(4, 0, -6, 0), qs(layer.name), colourOf(layer.role)});
        for (qsizetype index = 0; index + 1 < top.size(); ++index) {
            const QRectF piece(top[index], QPointF(floor[index + 1].x(), floor[index].y()));
            if (piece.height() < 1) continue;
            addHotspot({piece, qs(layer.name + ", " + formatBytes(layer.bytes[static_cast<std::size_t>(index)])),
                        layer.key.empty() ? nullptr : selecting(Selection::ofOwner(layer.key))});
        }
        floor = std::move(top);
    }
    return labels;
}

}  // namespace loaderscope::ui
