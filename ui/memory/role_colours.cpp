#include "ui/memory/role_colours.h"

namespace loaderscope::ui {

QColor colourOf(MemoryRole role) {
    constexpr std::array<QRgb, memoryRoleCount> onDark{0x33c4b3, 0x58a6ff, 0xb48cff, 0xdb8ab3, 0xf2b13c, 0x6ccf7f,
                                                       0xd9743f, 0x5b6778, 0x8fd0ee, 0x323a46, 0x9a9171};
    constexpr std::array<QRgb, memoryRoleCount> onLight{0x1f9c8d, 0x3b82dc, 0x8a66d6, 0xd573a6, 0xe9a825, 0x55b368,
                                                        0xc2602a, 0x8994a5, 0x7cc6e8, 0xd3d9e2, 0xb8ae88};
    return (theme().dark ? onDark : onLight).at(static_cast<std::size_t>(role));
}

QColor colourOf(std::optional<MemoryRole> role, std::uint32_t site) {
    return role ? colourOf(*role) : theme().category(site);
}

void drawRoleLegend(QPainter& painter, const QRectF& line, const std::set<MemoryRole>& roles) {
    std::vector<LegendEntry> entries;
    entries.reserve(roles.size());
    for (const MemoryRole role : roles) entries.push_back({qs(nameOf(role)), colourOf(role)});
    drawLegend(painter, line, std::move(entries), Qt::AlignLeft);
}

}  // namespace loaderscope::ui
