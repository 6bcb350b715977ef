#include "app/cli/commands.h"
#include "app/cli/dataset_output.h"
#include "app/cli/run_files.h"
#include "core/base/units.h"
#include "core/datasets/dataset.h"
#include "core/engine/loader/memory_needs.h"
#include "core/findings/predict/comparison.h"
#include "core/findings/predict/placement_check.h"
#include "core/findings/report.h"
#include "core/sources/snapshot/opening.h"
#include "core/trace/events/event.h"
#include "core/trace/state/catalog.h"
#include "core/trace/state/state.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

struct CheckedComparison {
    AllocatorComparison comparison;
    PlacementScore score;
};

Json orNull(std::optional<std::uint64_t> number) {
    return number ? Json(*number) : Json();
}

void addOutcome(const AllocatorOutcome& outcome, const Catalog& catalog, Json& json) {
    json["segment_allocs"] = outcome.segmentAllocs;
    json["peak_reserved_bytes"] = outcome.peakReservedBytes;
    json["peak_allocated_bytes"] = outcome.peakAllocatedBytes;
    json["retries"] = outcome.retries;
    json["out_of_memory"] = outcome.failures > 0;
    json["is_lower_bound"] = outcome.isLowerBound;
    if (!outcome.firstFailure) return;
    Json& failure = json["failure"] = {{"event", outcome.firstFailure->at},
                                       {"requested_bytes", outcome.firstFailure->bytes},
                                       {"allocated_bytes", outcome.allocatedAtFailureBytes},
                                       {"reserved_bytes", outcome.reservedAtFailureBytes}};
    if (const StackFrame* frame = catalog.site(outcome.firstFailure->stack))
        failure["frame"] = {{"file", frame->file}, {"line", frame->line}, {"function", frame->function}};
}

/// The first keys are those of the scenario that was asked for, added up over the devices.
void printComparisonsAsJson(const std::vector<CheckedComparison>& comparisons, const Catalog& catalog) {
    AllocatorOutcome total;
    Json devices = Json::array();
    for (const auto& [comparison, score] : comparisons) {
        const Prediction& asked = comparison.replays[comparison.asked];
        total.segmentAllocs += asked.segmentAllocs;
        total.peakReservedBytes += asked.peakReservedBytes;
        total.peakAllocatedBytes += asked.peakAllocatedBytes;
        total.retries += asked.retries;
        total.failures += asked.failures;
        total.isLowerBound |= asked.isLowerBound;
        Json& device = devices.emplace_back(Json{{"device", comparison.device},
                                                 {"capacity_bytes", orNull(asked.scenario.capacityBytes)},
                                                 {"allocations", score.allocations},
                                                 {"placed_as_recorded", score.placedAlike},
                                                 {"caveats", comparison.caveats}});
        addOutcome(asked, catalog, device);
        addOutcome(comparison.recorded, catalog, device["recorded"]);
        for (const Prediction& replay : comparison.replays)
            addOutcome(replay, catalog,
                       device["replays"].emplace_back(Json{{"alloc_conf", replay.scenario.settings.text()}}));
    }
    Json json;
    addOutcome(total, catalog, json);
    json["devices"] = std::move(devices);
    printJson(json);
}

void printComparison(const CheckedComparison& checked, const Catalog& catalog) {
    const auto& [comparison, score] = checked;
    printLine(fmt::format("{}: {}\n", comparison.device, comparison.summary));
    std::vector<std::vector<std::string>> rows{
        {"", "peak reserved", "peak allocated", "segments", "retries", "result"}};
    const auto addRow = [&](std::string label, const AllocatorOutcome& outcome) {
        rows.push_back({std::move(label), formatMebibytes(outcome.peakReservedBytes),
                        formatMebibytes(outcome.peakAllocatedBytes), formatCount(outcome.segmentAllocs),
                        formatCount(outcome.retries), describeResult(outcome, catalog)});
    };
    addRow("as recorded", comparison.recorded);
    for (const Prediction& replay : comparison.replays) addRow(describeReplay(comparison, replay), replay);
    printTable(rows);
    printLine();
    if (score.placedAlike < score.allocations) {
        printLine(fmt::format("The model parts from the run after {} of {}, so these figures are estimates.",
                              formatCount(score.placedAlike), formatCount(score.allocations, "allocation")));
    } else if (score.allocations > 0) {
        printLine("With the run's own settings and segments, the model puts every allocation on its recorded address.");
    }
    for (const std::string& caveat : comparison.caveats) printLine(caveat);
}

Result<ExitStatus> predictRun(const Invocation& call, const WhatIf& question) {
    LS_ASSIGN(TraceReader trace, openRunWithProgress({call.path}));
    if (const std::optional<Error> cut = whyIncomplete(trace, call.path)) printWarning(*cut);
    Catalog catalog;
    State state;
    RequestLog log;
    PlacementCheck check;
    LS_TRY(trace.forEach(0, trace.eventCount(), [&](const Event& event) {
        catalog.apply(event);
        state.apply(event);
        log.apply(event, state, catalog);
        check.apply(event, state);
    }));
    if (!catalog.measured(Evidence::GpuMemory)) {
        return fail({.cause = "it holds no requests for GPU memory",
                     .fix = "record a PyTorch program that uses a GPU, or run a dataset with --device simulated",
                     .file = call.path});
    }
    std::vector<CheckedComparison> comparisons;
    for (const SpaceId space : log.spaces())
        comparisons.push_back({compareSettings(*log.of(space), question), check.score(space)});
    if (call.json) {
        printComparisonsAsJson(comparisons, catalog);
        return AllWell;
    }
    if (comparisons.empty()) printLine("No GPU is in use through PyTorch's caching allocator.");
    for (const CheckedComparison& comparison : comparisons) {
        if (&comparison != comparisons.data()) printLine();
        printComparison(comparison, catalog);
    }
    return AllWell;
}

Json needAsJson(const SpaceNeed& need) {
    return {
        {"segment_allocs", need.stats.segmentsMapped},           {"peak_reserved_bytes", need.stats.peakReservedBytes},
        {"peak_allocated_bytes", need.stats.peakAllocatedBytes}, {"out_of_memory", need.runsOut},
        {"largest_batch_bytes", need.largestBatchBytes},         {"batches_at_once", need.batchesAtOnce}};
}

Result<ExitStatus> predictLoader(const Invocation& call, const WhatIf& question) {
    LS_ASSIGN(const auto dataset, openDataset(call.path, call.open));
    LS_ASSIGN(const LoaderNeeds needs,
              predictLoaderNeeds(dataset, call.loader, question.settings.value_or(AllocatorSettings()),
                                 question.capacityBytes));
    if (call.json) {
        Json json = needAsJson(needs.device);
        json["pinned"] = needAsJson(needs.pinned);
        json["batches_measured"] = needs.batchesMeasured;
        printJson(json);
        return AllWell;
    }
    printLine(fmt::format("{}: batches of {}, {} with a prefetch of {}\n", call.path.native(),
                          formatCount(call.loader.batchSize), formatCount(call.loader.workers, "worker"),
                          formatCount(call.loader.prefetch)));
    const auto row = [](std::string label, const SpaceNeed& need) -> std::vector<std::string> {
        return {std::move(label), need.runsOut ? "more than the capacity" : formatBytes(need.stats.peakReservedBytes),
                formatBytes(need.largestBatchBytes), formatCount(need.batchesAtOnce)};
    };
    printTable({{"", "needs", "largest batch", "batches at once"},
                row("GPU", needs.device),
                row(call.loader.pinMemory ? "pinned" : "pinned, if pinning is on", needs.pinned)});
    printLine(fmt::format("\nMeasured on {} {}. CUDA's own context and the model come on top.",
                          needs.wholeEpoch ? "all" : "the first",
                          formatCount(needs.batchesMeasured, "batch", "batches")));
    return AllWell;
}

}  // namespace

Result<ExitStatus> predictMemory(const Invocation& call) {
    WhatIf question{.capacityBytes = call.capacityBytes};
    if (call.allocConf) {
        LS_ASSIGN(question.settings, AllocatorSettings::parse(*call.allocConf));
    }
    return looksLikeTrace(call.path) || looksLikeSnapshot(call.path) ? predictRun(call, question)
                                                                     : predictLoader(call, question);
}

}  // namespace loaderscope::cli
