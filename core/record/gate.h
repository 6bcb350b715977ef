#pragma once

#include "core/record/control_file.h"

#include <atomic>

namespace loaderscope {

/// The attributes by which a trace leads a window to its program's gate.
inline constexpr const char* gateFolderAttribute = "live-folder";
inline constexpr const char* gateTokenAttribute = "live-token";
/// "kept" if the trace holds batches' values.
inline constexpr const char* contentsAttribute = "contents";

/// The part of a recording's control file by which a window holds the program. See core/wire/gate.h.
class Gate {
public:
    /// Refuses a folder that anyone but this user can enter, and the gate of another recording.
    static Result<Gate> open(const std::filesystem::path& logFolder, std::uint64_t token);

    using Word = std::atomic_ref<std::uint64_t>;
    Word operator[](std::uint64_t ls_gate::* member) const { return Word(control_->gate.*member); }
    std::span<ls_gate_loader> loaders() const { return control_->gate.loaders; }
    std::span<ls_gate_mark> marks() const { return control_->gate.marks; }

    /// The lock that says a window is attached. False if another has it.
    bool tryLock();
    void unlock();
    bool isRecording() const;

    /// Lets through the batches that have arrived.
    void passArrivals();
    /// Forgets all that a window has asked for, which lets the program run on.
    void reset();

private:
    explicit Gate(ControlFile control) : control_(std::move(control)) {}
    bool setLock(short kind);

    ControlFile control_;
};

}  // namespace loaderscope
