#include "core/findings/predict/comparison.h"

#include "core/base/units.h"
#include "core/trace/state/catalog.h"

#include <fmt/format.h>

#include <algorithm>

namespace loaderscope::inline findings {
namespace {

std::vector<std::string> caveatsOf(const RequestHistory& history, std::uint64_t requests) {
    std::vector<std::string> caveats;
    if (requests == 0) {
        caveats.emplace_back("No requests were recorded, so settings have nothing to act on. Call "
                             "torch.cuda.memory._record_memory_history() before the work.");
        return caveats;
    }
    if (history.recorded.failures > 0) {
        caveats.emplace_back("The run was refused a request, so what it would have asked for next is not on record. A "
                             "replay that gets past it shows only the least that the program needs.");
    }
    if (history.lacksRequests) {
        caveats.emplace_back("This build of PyTorch told neither streams nor the sizes that were asked for, so blocks "
                             "are replayed on one stream, at their rounded sizes.");
    } else if (history.lacksPools && history.lanes.all().size() > 1) {
        caveats.emplace_back("This release of PyTorch does not tell private pools, such as those of CUDA graphs, so "
                             "their blocks are replayed in the default pool.");
    }
    if (!history.foundSegments.empty()) {
        caveats.push_back(
            fmt::format("The record starts mid-run. What was live then ({}) keeps its place, so a setting "
                        "that applied from the start could do better.",
                        formatCount(history.foundBlocks.size(), "block")));
    }
    if (history.forgetsOldest)
        caveats.emplace_back(
            "The oldest requests of this long run are left out; `loaderscope predict` replays them all.");
    if (history.lanes.all().size() > 1) {
        caveats.emplace_back("Several streams or pools are in use. Each block is freed when it was in the run, which "
                             "depended on the GPU's timing.");
    }
    return caveats;
}

std::string describeCapacity(const RequestHistory& history, const WhatIf& question) {
    if (question.capacityBytes) return "in a capacity of " + formatBytes(*question.capacityBytes);
    if (!history.capacityBytes) return "with no limit on memory";
    return fmt::format("in the {} that {}", formatBytes(*history.capacityBytes),
                       history.recorded.failures > 0  ? "its failure shows it could get"
                       : history.recorded.retries > 0 ? "it held at most, since it had to retry"
                                                      : "the device had for it");
}

}  // namespace

AllocatorComparison compareSettings(const RequestHistory& history, const WhatIf& question,
                                    const std::stop_token& stop) {
    const auto requests = static_cast<std::uint64_t>(
        std::ranges::count_if(history.requests, [](const MemoryRequest& request) { return request.bytes > 0; }));
    AllocatorComparison comparison{
        .device = history.device,
        .summary = fmt::format("{} replayed {}", formatCount(requests, "request"), describeCapacity(history, question)),
        .recorded = history.recorded,
        .recordedCapacityBytes = history.capacityBytes,
        .caveats = caveatsOf(history, requests)};
    std::vector<AllocatorSettings> tried;
    if (!question.settings && requests > 0) tried = settingsWorthTrying(history.settings);
    if (question.settings && question.settings != history.settings) {
        tried = {*question.settings};
        comparison.asked = 1;
    }
    tried.insert(tried.begin(), history.settings);
    const std::optional<std::uint64_t> capacityBytes =
        question.capacityBytes ? question.capacityBytes : history.capacityBytes;
    const Prediction own = replayAsRecorded(history, stop);
    for (const AllocatorSettings& settings : tried) {
        const Scenario scenario{settings, capacityBytes, own.scenario.prefersLowAddresses};
        comparison.replays.push_back(scenario == own.scenario ? own : replay(history, scenario, stop));
    }
    return comparison;
}

std::string describeReplay(const AllocatorComparison& comparison, const Prediction& replay) {
    const std::string own = comparison.replays.front().scenario.settings.text();
    std::string text = describeSettings(replay.scenario.settings);
    if (own.empty()) return text;
    if (text.starts_with(own + ',')) return "+ " + text.substr(own.size() + 1);
    return text.ends_with(',' + own) ? "+ " + text.substr(0, text.size() - own.size() - 1) : text;
}

std::string formatMebibytes(std::uint64_t bytes) {
    return bytes < GiB ? formatBytes(bytes) : formatCount(bytes / MiB) + " MiB";
}

std::string describeResult(const AllocatorOutcome& outcome, const Catalog& catalog) {
    if (!outcome.firstFailure && outcome.isLowerBound)
        return "gets past the failure, and needs at least " + formatMebibytes(outcome.peakReservedBytes);
    if (!outcome.firstFailure) return "fits";
    const MemoryRequest& request = *outcome.firstFailure;
    if (request.bytes == 0) return "what is live at the start does not fit";
    std::string text =
        fmt::format("runs out at event {}, asking for {}", formatCount(request.at), formatBytes(request.bytes));
    if (const StackFrame* frame = catalog.site(request.stack)) {
        text += frame->isUser
                    ? fmt::format(" at {}:{}", frame->file.substr(frame->file.find_last_of("/\\") + 1), frame->line)
                    : " in " + frame->function;
    }
    return text;
}

}  // namespace loaderscope::inline findings
