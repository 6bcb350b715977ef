#include "ui/memory/gpu_card.h"
#include <algorithm>

namespace loaderscope::ui {
namespace {

QString bytesOrUnknown(std::optional<std::uint64_t> bytes) {
    return bytes ? qs(formatBytes(*bytes)) : "unknown";
}

/// Over all of the run's allocators on that GPU. Absent if it has none.
std::optional<SpaceUsage> usageOn(const GpuReading& gpu, const MemoryView& memory) {
    std::optional<SpaceUsage> total;
    for (const event::SpaceDeclared& space : memory.spaces) {
        if (space.uuid != gpu.uuid) continue;
        if (!total) total.emplace();
        total->allocatedBytes += memory.usage.at(space.space).allocatedBytes;
        total->reservedBytes += memory.usage.at(space.space).reservedBytes;
    }
    return total;
}

}  // namespace

GpuCard::GpuCard() : Canvas("Real GPUs, now", Backdrop::Card) {
    setMinimumSize(190, 84);
}

void GpuCard::present(const ViewStatePointer& viewState) {
    viewState_ = viewState;
    readings_ = viewState->gpus;
    update();
}

double GpuCard::paintBody(QPainter& painter, const QRectF& area) {
    if (!readings_ || !*readings_) return 0;
    double top = area.top();
    for (const GpuReading& gpu : **readings_) top = paintGpu(painter, {area.left(), top, area.width(), 18}, gpu) + 8;
    return top - area.top() - 8;
}

double GpuCard::paintGpu(QPainter& painter, QRectF line, const GpuReading& gpu) {
    const QPointF start = line.topLeft();
    QStringList spoken{QString("GPU %1: ").arg(gpu.index) + qs(gpu.name.value_or("name unknown"))};
    drawText(painter, line, spoken.front(), Face::Strong, theme().text);
    line.translate(0, 20);
    const auto addLine = [&](const QString& label, const QString& value, Face face) {
        const double used = drawText(painter, line, value, Face::MonoSmall, theme().text, Qt::AlignRight);
        drawText(painter, line.adjusted(0, 0, -used - 8, 0), label, face, theme().muted, Qt::AlignLeft,
                 Qt::ElideMiddle);
        spoken << label + ": " + value;
        line.translate(0, 18);
    };
    if (gpu.problem) {
        spoken << qs(*gpu.problem);
        line.translate(
            0, drawParagraph(painter, line.topLeft(), line.width(), qs(*gpu.problem), Face::Small, theme().warning));
    }
    addLine("Memory", bytesOrUnknown(gpu.usedBytes) + (gpu.totalBytes ? " of " + bytesOrUnknown(gpu.totalBytes) : ""),
            Face::Small);
    if (gpu.usedBytes && gpu.totalBytes.value_or(0) > 0) {
        drawMeter(painter, {line.left(), line.top() + 1, line.width(), 6},
                  static_cast<double>(*gpu.usedBytes) / static_cast<double>(*gpu.totalBytes), theme().teal);
        line.translate(0, 10);
    }
    addLine("Utilisation", gpu.utilisation ? qs(formatPercent(*gpu.utilisation)) : "unknown", Face::Small);
    const MemoryView& memory = *viewState_->run->memory;
    if (const std::optional<SpaceUsage> usage = usageOn(gpu, memory)) {
        if (covers(viewState_->run->evidence, Evidence::GpuMemory)) {
            addLine("This run: allocated", bytesOrUnknown(usage->allocatedBytes), Face::Small);
            addLine("This run: reserved", bytesOrUnknown(usage->reservedBytes), Face::Small);
        }
        std::optional<std::uint64_t> pinnedBytes;
        for (const event::SpaceDeclared& space : memory.spaces) {
            if (space.kind == SpaceKind::Pinned)
                pinnedBytes = pinnedBytes.value_or(0) + memory.usage.at(space.space).reservedBytes;
        }
        if (pinnedBytes) addLine("This run: pinned", bytesOrUnknown(pinnedBytes), Face::Small);
    }
    if (!gpu.processes || gpu.processes->empty()) addLine("Processes", gpu.processes ? "none" : "unknown", Face::Small);
    for (const GpuProcess& process : gpu.processes.value_or(std::vector<GpuProcess>())) {
        addLine(QString::number(process.pid) + " " + qs(process.name.value_or("")), bytesOrUnknown(process.usedBytes),
                Face::MonoSmall);
    }
    addHotspot({QRectF(start, line.topRight()), spoken.join('\n')});
    return line.top();
}

}  // namespace loaderscope::ui
