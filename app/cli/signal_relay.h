#pragma once

#include "core/base/file.h"

#include <chrono>
#include <csignal>

namespace loaderscope::cli {

/// Takes the signals that are meant for a program which we run, and tells whether they have reached it too.
///
/// A terminal, `timeout` or a scheduler signals a whole group, and passing that on would make one Ctrl-C two. A signal
/// does not say who else got it, so a small process waits in the same group as a witness.
class SignalRelay {
public:
    struct Arrival {
        int signal = 0;  ///< 0 if none came.
        bool reachedGroup = false;
        std::optional<sigval> value;  ///< If it was queued with one.
    };

    /// Blocks those signals for good. Call it before any thread starts.
    static Result<SignalRelay> create();
    /// Also ends at SIGCHLD and SIGCONT.
    Arrival wait(std::chrono::milliseconds atMost);

private:
    SignalRelay(const sigset_t& signals, Descriptor witness) : signals_(signals), witness_(std::move(witness)) {}

    sigset_t signals_;
    Descriptor witness_;
};

}  // namespace loaderscope::cli
