#pragma once

#include <memory>
#include <string>

namespace loaderscope::inline workbench {

/// How the program stands whose trace is open.
struct ProgramStatus {
    enum class Phase { NotFollowed, Running, Pausing, Paused, Ended, Failed };

    Phase phase = Phase::NotFollowed;
    bool isControlled = false;
    std::string text;  ///< "Paused before batch 3"
    std::string warning;
    std::shared_ptr<const std::string> output;  ///< Null unless a window started it.
    std::string outputPath;

    bool isLive() const { return phase == Phase::Running || phase == Phase::Pausing || phase == Phase::Paused; }
    /// Whether it is only this window that keeps it from running on.
    bool isHeld() const { return isControlled && (phase == Phase::Pausing || phase == Phase::Paused); }
    bool operator==(const ProgramStatus&) const = default;
};

}  // namespace loaderscope::inline workbench
