#include "core/sources/record/logs/handle_tracker.h"

namespace loaderscope::inline sources {

void HandleTracker::add(const event::HandleCreated& handle) {
    references_[{handle.value, handle.type}].push_back(handle.object);
}

void HandleTracker::dispose(event::HandleDisposed disposal, const CallContext& now, RecordingContext& context) {
    if (const auto found = references_.find({disposal.value, disposal.type}); found != references_.end()) {
        disposal.object = found->second.back();
        found->second.pop_back();
        if (found->second.empty()) references_.erase(found);
    }
    context.emit(now, disposal);
    if (disposal.object != NodeId::None) context.emit(now, event::ObjectDestroyed{disposal.object});
}

}  // namespace loaderscope::inline sources
