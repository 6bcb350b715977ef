#pragma once

#include "ui/shell/main_window.h"

/// What the measurements of window_bench share. All are of the real window at 1920×1080.
namespace loaderscope::bench {

inline constexpr int repeats = 40;

/// Twice in a row, since painting an answer is what asks for its pictures.
void waitUntil(const std::function<bool()>& condition);
/// Prints the median and the worst. `prepare` is not timed.
void measure(std::string_view name, int count, const std::function<void()>& act,
             const std::function<void()>& prepare = {});
void printTimes(std::string_view name, std::vector<double> ms);

/// Returns once the window has answered.
void show(ui::MainWindow& window, const OpenRequest& request);
void measureRepaint(ui::MainWindow& window, std::string_view name);
/// Of this process: "VmRSS" or "VmHWM".
std::uint64_t memoryMebibytes(const char* which);

void measureTrace(const char* path);
void measureGraph(std::uint64_t objects);
void measureLongPlay(const char* dataset);
void measureFollowing(std::vector<std::string> command);

}  // namespace loaderscope::bench
