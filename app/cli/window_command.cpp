#include "app/cli/commands.h"
#include "app/options/installation.h"
#include "core/base/locations.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <fmt/format.h>
#include <unistd.h>

namespace loaderscope::cli {
namespace {

Error noDisplay(const Invocation& call) {
    // scripts/run sets this, since the program is not on the PATH after a build.
    const char* launcher = std::getenv("LOADERSCOPE_LAUNCHER");
    constexpr const char* cause = "there is no display to open the window on: DISPLAY and WAYLAND_DISPLAY are not set";
    constexpr const char* useWeb = "add --web to get the window in your browser";
    if (call.command == Command::Debug)
        return {.cause = cause,
                .fix =
                    fmt::format("{}, as in `debug --web -- PROGRAM`, or use `record` in the place of `debug`", useWeb)};
    return {.cause = cause,
            .fix = fmt::format("{2}, or stay in this terminal:\n"
                               "    {0} info {1}\n"
                               "    {0} check {1}\n"
                               "    {0} run {1} --batch-size 16 --workers 2 -o run.lstrace\n"
                               "    {0} screenshot {1} --workspace batches -o batches.png\n"
                               "    {0} example copied-dataset",
                               launcher ? launcher : "loaderscope", call.path.empty() ? "DATASET" : call.path.string(),
                               useWeb)};
}

}  // namespace

bool hasDisplay() {
    return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}, [](const char* name) {
        const char* value = std::getenv(name);
        return value && *value;
    });
}

std::string windowCommandFor(std::string_view path) {
    return fmt::format("loaderscope {}{}", path, hasDisplay() ? "" : " --web");
}

std::string howToSee(std::string_view trace, std::string_view what) {
    return fmt::format("Open {} with `{}`, or read it with `loaderscope report {}`.", what, windowCommandFor(trace),
                       trace);
}

Result<ExitStatus> startWindow(const Invocation& call, char** argv) {
    std::string program = installationFolder() / "bin/loaderscope-gui";
    if (std::error_code ignored; !std::filesystem::exists(program, ignored)) {
        return fail({.cause = "this installation has the command line and the recorder, but not the window",
                     .fix = fmt::format("{}. Here, `loaderscope report TRACE --html FILE` draws a run, and "
                                        "`loaderscope --help` lists the rest",
                                        howToGetTheWindow)});
    }
    if (call.command != Command::Screenshot && !call.webPort && !hasDisplay()) return fail(noDisplay(call));
    argv[0] = program.data();
    ::execv(program.c_str(), argv);
    return fail(systemError("start the window", program, errno));
}

}  // namespace loaderscope::cli
