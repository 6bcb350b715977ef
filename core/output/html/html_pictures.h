#pragma once

#include "core/findings/owners/memory_account.h"
#include "core/views/batches/ledger_chart.h"
#include "core/views/timeline.h"

/// Pictures as inline SVG. They use the classes of the page's style sheet.
namespace loaderscope::inline output {

inline constexpr int htmlPlotColumns = 840;

/// Safe between tags and in quoted attributes.
std::string asHtmlText(std::string_view text);

/// Each is empty where the run has nothing to draw.
std::string timelinePicture(const TimelineView& view);
std::string memoryPicture(const TimelineView& view);
std::string accountPicture(const MemoryAccount& account);
std::string ledgerPicture(const LedgerChart& chart);

}  // namespace loaderscope::inline output
