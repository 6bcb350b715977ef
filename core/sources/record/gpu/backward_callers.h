#pragma once

#include "core/sources/record/recording_context.h"

#include <map>
#include <set>

namespace loaderscope::inline sources {

/// Continues the stacks of autograd's own threads with that of the thread which called backward() and waits for them.
class BackwardCallers {
public:
    explicit BackwardCallers(StackTable& stacks) : stacks_(stacks) {}

    void noteAutogradThread(std::uint32_t thread) { autogradThreads_.insert(thread); }
    void noteCall(bool isBeginning, const CallContext& now);
    /// The stack as it is, unless it is of such a thread and there is no doubt about the caller.
    const KnownStack* complete(const CallContext& now);

private:
    StackTable& stacks_;
    std::set<std::uint32_t> autogradThreads_;
    std::map<std::uint32_t, const KnownStack*> callers_;  ///< By thread.
    std::map<std::pair<const KnownStack*, const KnownStack*>, const KnownStack*> joined_;
};

}  // namespace loaderscope::inline sources
