#pragma once

#include "core/workbench/view_state.h"
#include "ui/theme/painting.h"

namespace loaderscope::ui {

QColor colourOf(MemoryRole role);
/// Of a block: its role's where it has one, and otherwise its site's.
QColor colourOf(std::optional<MemoryRole> role, std::uint32_t site);
/// From the left edge of `line`.
void drawRoleLegend(QPainter& painter, const QRectF& line, const std::set<MemoryRole>& roles);

}  // namespace loaderscope::ui
