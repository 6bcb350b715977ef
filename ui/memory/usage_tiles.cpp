#include "ui/memory/usage_tiles.h"

namespace loaderscope::ui {
namespace {

struct Tile {
    QString label;
    std::optional<std::uint64_t> bytes;
    std::uint64_t outOfBytes = 0;
    QString note;
    QString meaning;
};

std::vector<Tile> tilesOf(const MemoryMap& map, const Verdict& verdict) {
    const std::uint64_t peak = map.peakReservedBytes;
    const bool hasSegments = std::ranges::any_of(map.rows, &MapRow::isSegment);
    std::vector<Tile> tiles{{qs(map.space.name.empty() ? "allocated" : map.space.name + ": allocated"),
                             map.usage.allocatedBytes, peak, "",
                             "In live blocks. The bar is full at the run's peak of reserved memory."},
                            {"reserved", map.usage.reservedBytes, peak, "",
                             "Live blocks, and free memory that the allocator keeps for reuse."}};
    if (map.space.kind == SpaceKind::Gpu && (map.space.capacityBytes || map.usage.deviceUsedBytes)) {
        tiles.push_back({map.space.simulated ? "on the simulated GPU" : "used on the device", map.usage.deviceUsedBytes,
                         map.space.capacityBytes.value_or(0),
                         map.space.capacityBytes ? qs("of " + formatBytes(*map.space.capacityBytes)) : "",
                         "In use on the whole device, by every process. The driver is asked twice a second."});
    } else {
        tiles.push_back({"peak reserved", peak, peak, "", "The most that was reserved at any time in the run."});
    }
    if (!hasSegments) {
        tiles.push_back({"free in the cache", std::nullopt, 0, "",
                         "This space has no segments at the cursor, so there is no free memory to measure."});
        return tiles;
    }
    const bool isFragmented = std::ranges::any_of(verdict.findings, [&](const Finding& finding) {
        return finding.kind == "gpu-fragmentation" && finding.subject == map.space.name;
    });
    tiles.push_back({isFragmented ? "free, but fragmented" : "free in the cache", map.freeBytes,
                     map.usage.reservedBytes, qs("largest " + formatBytes(map.largestFreeBytes)),
                     isFragmented
                         ? "In this run a request found no piece that was large enough."
                         : "Reserved, and ready for the next requests. It is normal for it to lie in pieces."});
    return tiles;
}

}  // namespace

UsageTiles::UsageTiles(Workbench& workbench) : RunView(workbench, "Memory use", Backdrop::Bare) {
    setFixedHeight(68);
    setFocusPolicy(Qt::NoFocus);
}

double UsageTiles::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    if (!run.memory) return 0;
    const std::vector<Tile> tiles = tilesOf(run.memory->shown[run.memory->foremost].map, run.verdict);
    const double width = (area.width() + 10) / static_cast<double>(tiles.size()) - 10;
    QRectF card(area.topLeft(), QSizeF(width, area.height()));
    for (std::size_t index = 0; index < tiles.size(); ++index, card.translate(width + 10, 0)) {
        const Tile& tile = tiles[index];
        fillRounded(painter, card, theme().panel, cardRadius);
        const QRectF label(card.left() + 14, card.top() + 7, width - 28, 16);
        const QRectF figure(label.left(), label.bottom(), label.width(), 26);
        drawText(painter, label, tile.label, Face::Small, theme().muted);
        const QString text = tile.bytes ? qs(formatBytes(*tile.bytes)) : "not measured";
        const double used = drawText(painter, figure, text, tile.bytes ? Face::Figure : Face::Body,
                                     tile.bytes ? theme().text : theme().muted);
        drawTextIfItFits(painter, figure.adjusted(used + 6, 4, 0, 0), tile.note, Face::Small, theme().muted,
                         Qt::AlignRight);
        const double fraction =
            tile.outOfBytes == 0 ? 0
                                 : static_cast<double>(tile.bytes.value_or(0)) / static_cast<double>(tile.outOfBytes);
        const std::array colours{theme().accent, theme().teal, theme().category(0), theme().muted};
        drawMeter(painter, {label.left(), card.bottom() - 15, label.width(), 6}, fraction, colours.at(index));
        addHotspot(
            {card, text + " " + tile.label + ". " + tile.note + (tile.note.isEmpty() ? "" : ". ") + tile.meaning});
    }
    return 0;
}

}  // namespace loaderscope::ui
