#include "core/record/handle_ledger.h"

namespace loaderscope {

void HandleLedger::add(const event::HandleCreated& handle) {
    references_[{handle.value, handle.type}].push_back(handle.object);
}

void HandleLedger::dispose(event::HandleDisposed disposal, const Occasion& now, RecordingContext& context) {
    if (const auto found = references_.find({disposal.value, disposal.type}); found != references_.end()) {
        disposal.object = found->second.back();
        found->second.pop_back();
        if (found->second.empty()) references_.erase(found);
    }
    context.emit(now, disposal);
    if (disposal.object != NodeId::None) context.emit(now, event::ObjectDestroyed{disposal.object});
}

}  // namespace loaderscope
