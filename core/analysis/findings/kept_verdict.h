#pragma once

#include "core/analysis/findings/finding.h"
#include "core/events/summary_events.h"

/// A verdict as an event, for a trace that has dropped some of the evidence.
namespace loaderscope {

event::VerdictKept keepVerdict(const Verdict& verdict, bool isFinal);
/// Its findings keep their stacks, but all point at `keptAt`.
Verdict restoreVerdict(const event::VerdictKept& kept, const Moment& keptAt);

/// Whole, with its places, for the outline of the trace that it was made on.
std::string encodeVerdict(const Verdict& verdict);
std::optional<Verdict> decodeVerdict(std::string_view encoded);

}  // namespace loaderscope
