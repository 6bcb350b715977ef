#include "core/workbench/program/program_launch.h"

#include "core/base/locations.h"
#include "core/sources/record/launch/child_process.h"
#include "core/sources/record/launch/launch.h"
#include "core/trace/file/trace_reader.h"
#include "core/workbench/program/program_output.h"

#include <csignal>
#include <fmt/format.h>
#include <sys/stat.h>
#include <thread>
#include <wordexp.h>

namespace loaderscope::inline workbench {
namespace {

Result<void> checkCommandLine(const std::string& line) {
    wordexp_t words{};
    const int failure = ::wordexp(line.c_str(), &words, WRDE_NOCMD);
    if (failure == 0) ::wordfree(&words);
    if (failure == WRDE_SYNTAX) return fail({.cause = "the command has a quote that is not closed", .fix = "close it"});
    if (failure == 0) return {};
    return fail({.cause = "the command has a pipe, a redirection, brackets or several commands",
                 .fix = "put those in quotes, or write it as bash -c '…'"});
}

std::vector<std::string> recorderCommand(const LaunchRequest& request, const std::filesystem::path& trace) {
    std::vector<std::string> words{
        installationFolder() / "bin/loaderscope", "record", "--exact-name", "--paused", "-o", trace};
    if (request.keepsContents) words.emplace_back("--keep-contents");
    if (request.keepsSource) words.emplace_back("--keep-source");
    words.emplace_back("--");
    words.insert(words.end(), request.command.begin(), request.command.end());
    if (!request.command.empty()) return words;
    // The shell expands the user's line in the program's own folder and environment. Our words reach it as arguments.
    const std::string& line = request.commandLine;
    const std::size_t start = line.find_first_not_of(" \t");
    if (line.find('=') < line.find_first_of(" \t'\"/", start)) words.emplace_back("env");
    words.insert(words.begin(), {"/bin/sh", "-c", R"(exec "$0" "$@" )" + line});
    return words;
}

std::optional<ino_t> inodeOf(const std::filesystem::path& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 ? std::optional(status.st_ino) : std::nullopt;
}

/// The recorder has said why, as "loaderscope: CAUSE" and perhaps "  fix: FIX".
Error failureToStart(const std::filesystem::path& outputPath) {
    ProgramOutput output(outputPath);
    output.look();
    std::error_code ignored;
    std::filesystem::remove(outputPath, ignored);
    std::string said = output.text() ? *output.text() : "";
    said.erase(said.find_last_not_of('\n') + 1);
    if (constexpr std::string_view name = "loaderscope: "; said.starts_with(name)) said.erase(0, name.size());
    return {.cause = "the program did not start: " + said.substr(0, said.find('\n')),
            .fix = "check the command and the folder"};
}

}  // namespace

Result<void> checkLaunch(const LaunchRequest& request) {
    if (request.command.empty() && request.commandLine.find_first_not_of(" \t") == std::string::npos)
        return fail({.cause = "there is no command to run", .fix = "type one, such as python train.py"});
    LS_TRY(checkCommandLine(request.commandLine));
    if (std::error_code ignored; !request.folder.empty() && !std::filesystem::is_directory(request.folder, ignored))
        return fail({.cause = "it is not a folder", .fix = "choose the program's folder", .file = request.folder});
    for (const std::string& entry : request.environment) {
        if (const std::size_t equals = entry.find('=');
            equals == 0 || entry.find_first_of(" \t") < equals || equals == std::string::npos)
            return fail({.cause = fmt::format("\"{}\" sets no variable", entry), .fix = "write it as NAME=VALUE"});
    }
    return {};
}

Result<std::filesystem::path> launchRecording(const LaunchRequest& request, const std::stop_token& stop) {
    LS_TRY(checkLaunch(request));
    std::error_code ignored;
    const std::filesystem::path folder = std::filesystem::absolute(request.folder / ".", ignored).lexically_normal();
    std::filesystem::path trace = request.trace.empty() ? freshTracePath(folder) : folder / request.trace;
    const std::optional<ino_t> olderTrace = inodeOf(trace);
    std::vector<std::string> environment = request.environment;
    if (std::ranges::none_of(environment, [](const std::string& one) { return one.starts_with("PYTHONUNBUFFERED="); }))
        environment.emplace_back("PYTHONUNBUFFERED=1");
    LS_ASSIGN(ChildProcess recorder, ChildProcess::start(recorderCommand(request, trace), std::move(environment),
                                                         ChildProcess::Apart{folder, outputPathFor(trace)}));
    while (!stop.stop_requested()) {
        const bool hasEnded = recorder.end().has_value();
        const Result<TraceReader> reader = TraceReader::open(trace);
        if (reader && reader->eventCount() > 0 && inodeOf(trace) != olderTrace) break;
        if (hasEnded) return fail(failureToStart(outputPathFor(trace)));
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    if (stop.stop_requested()) recorder.signal(SIGTERM);
    recorder.letGo();
    return trace;
}

}  // namespace loaderscope::inline workbench
