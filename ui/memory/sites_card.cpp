#include "ui/memory/sites_card.h"

namespace loaderscope::ui {

SitesCard::SitesCard(Workbench& workbench) : RunView(workbench, "Live bytes by site", Backdrop::Card) {
    setMinimumSize(200, 84);
}

double SitesCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    constexpr double pitch = 34;
    std::vector<SiteUsage> sites;
    for (const SpaceView& space : run.memory->shown) {
        for (SiteUsage site : space.map.sites) {
            if (run.memory->shown.size() > 1) site.name = space.map.space.name + ": " + site.name;
            sites.push_back(std::move(site));
        }
    }
    std::ranges::stable_sort(sites, std::greater(), &SiteUsage::bytes);
    if (sites.empty()) drawHint(painter, area, "No block is alive here at the cursor.");
    QRectF line(area.topLeft(), QSizeF(area.width(), 18));
    for (const SiteUsage& site : sites) {
        const QRectF row = line.adjusted(0, 0, 0, 10);
        if (isShown(row)) {
            const QString amount = qs(formatBytes(site.bytes) + " in " + formatCount(site.blocks, "block"));
            const double used = drawText(painter, line, area.width() > 380 ? amount : qs(formatBytes(site.bytes)),
                                         Face::MonoSmall, theme().muted, Qt::AlignRight);
            drawText(painter, line.adjusted(0, 0, -used - 10, 0), qs(site.name), Face::Mono, theme().text);
            drawMeter(painter, {line.left(), line.bottom() + 2, line.width(), 7},
                      static_cast<double>(site.bytes) /
                          static_cast<double>(std::max<std::uint64_t>(1, sites.front().bytes)),
                      theme().category(site.site));
            addHotspot({row, qs(site.name) + ": " + amount + ". Click for its largest block.",
                        selecting(Selection::ofNode(site.largestBlock))});
        }
        line.translate(0, pitch);
    }
    return pitch * static_cast<double>(sites.size()) - 6;
}

}  // namespace loaderscope::ui
