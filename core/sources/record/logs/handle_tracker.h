#pragma once

#include "core/sources/record/recording_context.h"

namespace loaderscope::inline sources {

/// Finds the objects that stand for one process's native handles, which a binding disposes by their values.
class HandleTracker {
public:
    void add(const event::HandleCreated& handle);
    /// Emits the disposal, and ends the object of the handle's newest reference, if it has one.
    void dispose(event::HandleDisposed disposal, const CallContext& now, RecordingContext& context);

private:
    std::map<std::pair<std::uint64_t, std::string>, std::vector<NodeId>> references_;
};

}  // namespace loaderscope::inline sources
