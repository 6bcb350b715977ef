#pragma once

#include "core/events/event.h"
#include "core/snapshot/snapshot.h"

#include <functional>
#include <string>
#include <string_view>

namespace loaderscope {

/// The `kind` that a snapshot's events declare.
inline constexpr std::string_view snapshotSourceKind = "PyTorch memory snapshot";
/// An attribute that is "false" where the file has no times, so that its events are set a microsecond apart.
inline constexpr std::string_view snapshotClockAttribute = "has-clock";

/// The snapshot as a whole run: the state before its first event, then every event, with all devices in order of time.
/// Fails only if it is cancelled.
Result<void> importSnapshot(const Snapshot& snapshot, const std::string& title,
                            const std::function<void(const Event&)>& append, const ImportProgress& progress = {});

}  // namespace loaderscope
