#pragma once

#include "core/sources/snapshot/snapshot.h"
#include "core/trace/events/event.h"
#include "core/trace/state/catalog.h"

#include <functional>
#include <string>

namespace loaderscope::inline sources {

/// The snapshot as a whole run: the state before its first event, then every event, with all devices in order of time.
/// Fails only if it is cancelled.
Result<void> importSnapshot(const Snapshot& snapshot, const std::string& title,
                            const std::function<void(const Event&)>& append, const ImportProgress& progress = {});

}  // namespace loaderscope::inline sources
