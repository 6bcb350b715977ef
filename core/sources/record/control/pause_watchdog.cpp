#include "core/sources/record/control/pause_watchdog.h"

#include <random>
#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

/// What `is_watched` is until the first window comes, which sets it to 1.
constexpr std::uint64_t awaitsWindow = 2;

}  // namespace

ls_pause_control PauseWatchdog::initialControl(bool startsPaused, bool keepsValues) {
    std::random_device entropy;
    return {.token = std::uniform_int_distribution<std::uint64_t>(1)(entropy),
            .keeps_values = keepsValues,
            .is_watched = startsPaused ? awaitsWindow : 0,
            .is_holding = startsPaused};
}

Result<PauseWatchdog> PauseWatchdog::open(const std::filesystem::path& logFolder, const ls_pause_control& initial) {
    LS_ASSIGN(PauseControl pausing, PauseControl::open(logFolder, initial.token));
    std::error_code failure;
    std::filesystem::create_directory(logFolder / LS_VALUES_FOLDER, failure);
    if (failure) return fail(systemError("make a folder there", logFolder, failure.value()));
    return PauseWatchdog(std::move(pausing), logFolder, ::getppid());
}

std::vector<Attribute> PauseWatchdog::attributes() const {
    std::vector<Attribute> all{{controlFolderAttribute, folder_},
                               {controlTokenAttribute, std::to_string(pausing_[&ls_pause_control::token])}};
    if (pausing_[&ls_pause_control::keeps_values] != 0) all.push_back({contentsAttribute, "kept"});
    return all;
}

bool PauseWatchdog::isAwaitingWindow() const {
    return pausing_[&ls_pause_control::is_watched] == awaitsWindow;
}

void PauseWatchdog::look() {
    if (isAwaitingWindow() && ::getppid() == starter_) return;
    // With the lock in hand, no window can attach halfway through.
    if ((!isWatched() && pausing_[&ls_pause_control::is_holding] == 0) || !pausing_.tryLock()) return;
    pausing_.reset();
    pausing_.unlock();
}

}  // namespace loaderscope::inline sources
