#include "app/cli/commands.h"
#include "app/cli/run_files.h"
#include "app/cli/terminal.h"
#include "core/findings/pace/load_profile.h"
#include "core/sources/merging/merging.h"
#include "core/sources/record/sampling/whereabouts.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

/// One look cannot tell a thread that computes from one that waits for a core.
std::string activityName(const ThreadWhereabouts& thread) {
    return thread.activity == ThreadActivity::Running ? "running" : std::string(nameOf(thread.activity));
}

Json threadAsJson(const ThreadWhereabouts& thread) {
    const auto orNull = [](const auto& number) { return number ? Json(*number) : Json(); };
    Json frames = Json::array();
    for (const StackFrame& frame : thread.frames)
        frames.push_back(
            {{"file", frame.file}, {"line", frame.line}, {"function", frame.function}, {"is_user", frame.isUser}});
    return {{"rank", thread.rank},
            {"worker", orNull(thread.worker)},
            {"process", thread.process},
            {"thread", thread.thread},
            {"activity", activityName(thread)},
            {"batch", orNull(thread.batch)},
            {"sample", orNull(thread.sample)},
            {"stage", thread.stage},
            {"frames", std::move(frames)}};
}

void printThread(const ThreadWhereabouts& thread) {
    std::string doing = thread.worker && !thread.batch ? "has nothing to load" : activityName(thread);
    if (thread.batch) doing += fmt::format(", loading batch {}", *thread.batch);
    if (thread.sample) doing += fmt::format(", sample {}", *thread.sample);
    if (!thread.stage.empty()) doing += fmt::format(", in {}", thread.stage);
    printLine(fmt::format("Rank {}{} (process {}): {}", thread.rank,
                          thread.worker ? fmt::format(", worker {}", *thread.worker) : "", thread.process, doing));
    if (thread.worker && !thread.batch) return;
    // The innermost call, and the user's own.
    for (const StackFrame& frame : thread.frames) {
        if (frame.isUser || &frame == thread.frames.data())
            printLine(fmt::format("    {}:{}, in {}", frame.file, frame.line, frame.function));
    }
}

}  // namespace

Result<ExitStatus> sayWhere(const Invocation& call) {
    std::vector<ThreadWhereabouts> threads;
    std::vector<Error> failures;
    std::size_t asked = 0;
    for (const std::filesystem::path& named : pathsIn(call)) {
        const std::vector<std::filesystem::path> parts = partsNamedBy(named);
        for (const std::filesystem::path& trace : parts.empty() ? std::vector{named} : parts) {
            ++asked;
            if (Result<std::vector<ThreadWhereabouts>> answer = askWhereabouts(trace))
                std::ranges::move(*answer, std::back_inserter(threads));
            else
                failures.push_back(answer.error());
        }
    }
    if (failures.size() == asked) return fail(failures.front());
    std::ranges::for_each(failures, printWarning);
    std::ranges::stable_sort(threads, {},
                             [](const ThreadWhereabouts& thread) { return std::pair(thread.rank, thread.worker); });
    if (call.json) {
        Json json{{"threads", Json::array()}};
        for (const ThreadWhereabouts& thread : threads) json["threads"].push_back(threadAsJson(thread));
        printJson(json);
        return AllWell;
    }
    std::ranges::for_each(threads, printThread);
    if (threads.empty()) printLine("No thread of a Python program has asked for a batch yet.");
    return AllWell;
}

}  // namespace loaderscope::cli
