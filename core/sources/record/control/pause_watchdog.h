#pragma once

#include "core/sources/record/control/pause_control.h"
#include "core/trace/events/run_events.h"

namespace loaderscope::inline sources {

/// The recorder's care of the pause control: no program stays held for a window that has gone.
class PauseWatchdog {
public:
    /// A control file's pause control, before the program starts.
    static ls_pause_control initialControl(bool startsPaused, bool keepsValues);
    static Result<PauseWatchdog> open(const std::filesystem::path& logFolder, const ls_pause_control& initial);

    std::vector<Attribute> attributes() const;
    void look();
    bool isWatched() const { return pausing_[&ls_pause_control::is_watched] != 0; }
    bool isAwaitingWindow() const;
    /// Whether a window has asked for the program's end since the last call.
    bool takeEndRequest() { return pausing_[&ls_pause_control::end_requests].exchange(0) != 0; }
    /// Lets a program that is told to stop get on with that.
    void release() { pausing_[&ls_pause_control::is_holding] = 0; }

private:
    PauseWatchdog(PauseControl pausing, std::filesystem::path folder, int starter)
        : pausing_(std::move(pausing)), folder_(std::move(folder)), starter_(starter) {}

    PauseControl pausing_;
    std::filesystem::path folder_;
    int starter_;  ///< The process that started the recorder. A first window is awaited only while that lives.
};

}  // namespace loaderscope::inline sources
