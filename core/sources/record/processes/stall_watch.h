#pragma once

#include "core/trace/events/event.h"

#include <map>

namespace loaderscope::inline sources {

/// Asks the threads of a loader that has come to a halt where they stand.
///
/// The question is a signal, which can cut a system call short. So only threads that feed or drain a loader get it, and
/// only once for each silence.
class StallWatch {
public:
    void observe(const Event& event);
    /// Returns whether any thread was asked.
    bool probeThreadsSilentFor(std::int64_t silenceNs);

private:
    struct Thread {
        std::int64_t lastHeardNs = 0;
        bool isWaiting = false;
        bool isLoading = false;
        bool takesBatches = false;
        bool wasProbed = false;
    };

    std::map<std::pair<std::uint32_t, std::uint32_t>, Thread> threads_;  ///< By process and thread.
    std::map<std::uint32_t, std::uint32_t> silentForks_;                 ///< With their parents.
    bool hasRanks_ = false;
};

}  // namespace loaderscope::inline sources
