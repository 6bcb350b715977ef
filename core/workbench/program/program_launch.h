#pragma once

#include "core/base/result.h"

#include <filesystem>
#include <stop_token>
#include <vector>

namespace loaderscope::inline workbench {

struct LaunchRequest {
    std::vector<std::string> command;
    std::string commandLine;  ///< In the place of `command`: one command, as it would be typed into a shell.
    std::filesystem::path folder;
    std::vector<std::string> environment;  ///< NAME=VALUE entries to add to ours.
    std::filesystem::path trace;           ///< By default a new one in the folder.
    bool startsPaused = true;
    bool keepsContents = false;
    bool keepsSource = false;
};

/// What would keep it from starting, as far as that can be told beforehand.
Result<void> checkLaunch(const LaunchRequest& request);

/// Starts `loaderscope record` in a session of its own, so that it outlives this process, and with its output in a
/// file. Returns the trace once that can be opened. The program waits at its first batch for a window.
Result<std::filesystem::path> launchRecording(const LaunchRequest& request, const std::stop_token& stop);

}  // namespace loaderscope::inline workbench
