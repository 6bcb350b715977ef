#pragma once

#include "core/events/event.h"
#include "core/snapshot/snapshot.h"
#include "core/state/catalog.h"

#include <functional>
#include <string>

namespace loaderscope {

/// The snapshot as a whole run: the state before its first event, then every event, with all devices in order of time.
/// Fails only if it is cancelled.
Result<void> importSnapshot(const Snapshot& snapshot, const std::string& title,
                            const std::function<void(const Event&)>& append, const ImportProgress& progress = {});

}  // namespace loaderscope
