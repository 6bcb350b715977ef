#include "core/findings/wording.h"

#include "core/trace/events/frame_marks.h"

#include <algorithm>
#include <csignal>

namespace loaderscope::inline findings {

std::string lineOf(const Catalog& catalog, StackId stack) {
    const StackFrame* frame = catalog.site(stack);
    if (!frame) return {};
    return frame->file.empty() ? frame->function : fmt::format("{}:{}", frame->file, frame->line);
}

std::string inFunction(const Catalog& catalog, StackId stack) {
    const StackFrame* frame = catalog.site(stack);
    // That is Python's name for the top level of any file.
    if (frame && frame->function == "<module>")
        return fmt::format(" at {}:{}", frame->file.substr(frame->file.rfind('/') + 1), frame->line);
    return frame && !frame->function.empty() ? " in " + frame->function : "";
}

bool isInImport(const Catalog& catalog, StackId stack) {
    return std::ranges::count(catalog.frames(stack), frame_mark::importing, &StackFrame::function) > 0;
}

bool isInPython(const Catalog& catalog, StackId stack) {
    return std::ranges::any_of(catalog.frames(stack), &StackFrame::isInPython);
}

std::string describeObject(const event::ObjectCreated& object, std::string_view fallback) {
    if (object.object == NodeId::None) return std::string(fallback);
    if (object.name.empty()) return object.type;
    return object.name.starts_with(object.type) ? object.name : fmt::format("{} \"{}\"", object.type, object.name);
}

std::string signalName(std::uint32_t signal) {
    constexpr std::string_view names[] = {"HUP",  "INT",  "QUIT", "ILL",  "TRAP", "ABRT", "BUS", "FPE",
                                          "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM"};
    return signal >= 1 && signal <= std::size(names) ? fmt::format("SIG{}", names[signal - 1])
                                                     : fmt::format("signal {}", signal);
}

std::string whatSignalMeans(std::uint32_t signal) {
    const std::string_view meaning = signal == SIGABRT   ? "aborts"
                                     : signal == SIGSEGV ? "touches memory that it does not have"
                                     : signal == SIGBUS  ? "touches a mapped page that has nothing behind it"
                                     : signal == SIGFPE  ? "divides an integer by zero"
                                     : signal == SIGILL  ? "meets an instruction that it cannot run"
                                                         : "is killed";
    return fmt::format("{} ({})", meaning, signalName(signal));
}

std::string innermostCalls(const Catalog& catalog, StackId stack) {
    constexpr std::size_t maxCalls = 3;
    constexpr std::string_view dying[] = {"raise", "gsignal", "abort", "pthread_kill", "std::terminate", "google::"};
    std::vector<std::string_view> calls;
    for (const StackFrame& frame : catalog.frames(stack)) {
        if (frame.isUser || calls.size() == maxCalls) break;
        const std::string_view name = frame.function;
        const bool saysNothing =
            name.find("+0x") != name.npos || name == "…" ||
            std::ranges::any_of(dying, [&](std::string_view start) { return name.starts_with(start); });
        if (!saysNothing) calls.push_back(name);
    }
    return fmt::format("{}", fmt::join(calls, ", called by "));
}

std::string describeBuffer(const event::Allocated& allocation) {
    return allocation.requestedBytes == 0 ? "a buffer" : "a buffer of " + formatBytes(allocation.requestedBytes);
}

std::string capitalised(std::string text) {
    if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
    return text;
}

std::string formatTimes(std::uint64_t count) {
    return count == 1 ? "once" : count == 2 ? "twice" : formatCount(count, "time");
}

std::string listSamples(const std::vector<std::uint64_t>& samples, std::uint64_t total) {
    const std::size_t shown = std::min<std::size_t>(samples.size(), 5);
    std::string text = total == 1 ? "sample" : "samples";
    for (std::size_t at = 0; at < shown; ++at)
        text += fmt::format("{} {}", at == 0 ? "" : at + 1 == total ? " and" : ",", samples[at]);
    return total > shown ? fmt::format("{} and {} more", text, formatCount(total - shown)) : text;
}

std::string durationOf(std::uint64_t nanoseconds) {
    return formatDuration(static_cast<std::int64_t>(nanoseconds));
}

FindingSite stageSite(const Catalog& catalog, LoaderId loader, const std::string& stage, Moment at) {
    const auto defined = catalog.stageStacks.find({loader, stage});
    if (at.stack == StackId::None && defined != catalog.stageStacks.end()) at.stack = defined->second;
    return {stage, at};
}

std::string withThreshold(std::string_view value, std::string_view threshold) {
    return fmt::format("{} (threshold {})", value, threshold);
}

std::string howToGetAllRanks(const Catalog& catalog) {
    return catalog.isBuiltInLoader() ? "save a run of each --rank, and name their traces together"
                                     : "record their launcher, such as torchrun, or name the traces of all";
}

std::string tooFew(std::uint64_t needed, std::string_view batches) {
    return fmt::format("there are fewer than the {} {} that it takes; run for longer", needed, batches);
}

std::string tooShort(std::uint64_t seen, std::uint64_t needed, std::string_view batches) {
    return fmt::format("it takes {} {} and the run has {}; run for longer", needed, batches, seen);
}

}  // namespace loaderscope::inline findings
