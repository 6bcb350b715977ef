#pragma once

#include "core/views/ownership/ownership_graph.h"
#include "core/views/selection.h"

namespace loaderscope::inline views {

/// The largest owners of a recorded program, what each holds and its buffers. The selected owner or block is always in
/// it, with the way to it lit.
OwnershipGraph queryOwnerGraph(const RunIndex& run, const Selection& selection);

/// One graph, with `lower`'s rows below `upper`'s.
OwnershipGraph stacked(OwnershipGraph upper, const OwnershipGraph& lower);

}  // namespace loaderscope::inline views
