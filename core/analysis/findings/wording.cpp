#include "core/analysis/findings/wording.h"

#include <algorithm>

namespace loaderscope {

std::string lineOf(const Catalog& catalog, StackId stack) {
    const StackFrame* frame = catalog.site(stack);
    if (!frame) return {};
    return frame->file.empty() ? frame->function : fmt::format("{}:{}", frame->file, frame->line);
}

std::string inFunction(const Catalog& catalog, StackId stack) {
    const StackFrame* frame = catalog.site(stack);
    return frame && !frame->function.empty() ? " in " + frame->function : "";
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

std::string withThreshold(std::string_view value, std::string_view threshold) {
    return fmt::format("{} (threshold {})", value, threshold);
}

std::string tooShort(std::uint64_t seen, std::uint64_t needed, std::string_view batches) {
    return fmt::format("it takes {} {} and the run has {}; run for longer", needed, batches, seen);
}

}  // namespace loaderscope
