#pragma once

#include "core/sources/record/control/control_file.h"

#include <atomic>

namespace loaderscope::inline sources {

/// The attributes by which a trace leads a window to its program's pause control.
inline constexpr const char* controlFolderAttribute = "live-folder";
inline constexpr const char* controlTokenAttribute = "live-token";
/// "kept" if the trace holds batches' values.
inline constexpr const char* contentsAttribute = "contents";

/// The part of a recording's control file by which a window holds the program. See core/base/wire/pause_control.h.
class PauseControl {
public:
    /// Refuses a folder that anyone but this user can enter, and the pause control of another recording.
    static Result<PauseControl> open(const std::filesystem::path& logFolder, std::uint64_t token);

    using Word = std::atomic_ref<std::uint64_t>;
    Word operator[](std::uint64_t ls_pause_control::* member) const { return Word(control_->pausing.*member); }
    std::span<ls_pause_loader> loaders() const { return control_->pausing.loaders; }
    std::span<ls_pause_mark> marks() const { return control_->pausing.marks; }

    /// The lock that says a window is attached. False if another has it.
    bool tryLock();
    void unlock();
    bool isRecording() const;

    /// Lets through the batches that have arrived.
    void passArrivals();
    /// Forgets all that a window has asked for, which lets the program run on.
    void reset();

private:
    explicit PauseControl(ControlFile control) : control_(std::move(control)) {}
    bool setLock(short kind);

    ControlFile control_;
};

}  // namespace loaderscope::inline sources
