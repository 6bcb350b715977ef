#include "ui/memory/sites_card.h"

#include "ui/memory/role_colours.h"

namespace loaderscope::ui {

SitesCard::SitesCard(Workbench& workbench)
    : RowCard(workbench, "Live bytes by site", Backdrop::Card, {"Site", "Blocks", "Bytes"}) {
    setMinimumSize(200, 84);
}

void SitesCard::resizeEvent(QResizeEvent* event) {
    rowView().setColumnHidden(1, width() < 400);
    RowCard::resizeEvent(event);
}

void SitesCard::present(const ViewStatePointer& viewState) {
    RowCard::present(viewState);
    const RunViewState& run = *viewState->run;
    std::vector<SiteUsage> sites;
    for (const SpaceView& space : run.memory->shown) {
        for (SiteUsage site : space.map.sites) {
            if (run.memory->shown.size() > 1) site.name = space.map.space.name + ": " + site.name;
            sites.push_back(std::move(site));
        }
    }
    std::ranges::stable_sort(sites, std::greater(), &SiteUsage::bytes);
    std::vector<Row> rows;
    for (const SiteUsage& site : sites) {
        const auto bytes = static_cast<double>(site.bytes);
        const std::string amount = formatBytes(site.bytes) + " in " + formatCount(site.blocks, "block");
        rows.push_back({{.key = qs(site.name),
                         .description = qs(site.name + ": " + amount + ". Click for its largest block."),
                         .cells = {{qs(site.name), Face::Mono},
                                   {qs(formatCount(site.blocks)), Face::MonoSmall, &Theme::muted, site.blocks},
                                   {qs(formatBytes(site.bytes)), Face::MonoSmall, &Theme::muted, bytes}},
                         .meter = RowLook::Meter{bytes / std::max(1.0, static_cast<double>(sites.front().bytes)),
                                                 colourOf(site.role, site.site)}},
                        selecting(Selection::ofNode(site.largestBlock))});
    }
    showRows(std::move(rows), "No block is alive here at the cursor.");
}

}  // namespace loaderscope::ui
