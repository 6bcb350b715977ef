#include "app/cli/stop_signal.h"

#include <atomic>
#include <csignal>

namespace loaderscope::cli {
namespace {

std::atomic<int> caughtSignal{0};

}  // namespace

void catchStopSignals() {
    struct sigaction action{};
    action.sa_handler = [](int signal) { caughtSignal = signal; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
}

int stopSignal() {
    return caughtSignal;
}

}  // namespace loaderscope::cli
