#include "app/cli/commands.h"
#include "app/cli/dataset_output.h"
#include "app/cli/run_files.h"
#include "app/cli/terminal.h"
#include "core/base/units.h"
#include "core/sources/snapshot/importer.h"
#include "core/sources/snapshot/opening.h"
#include "core/sources/snapshot/summary.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

struct ExaminedSnapshot {
    Snapshot snapshot;
    std::uint64_t blocks = 0;  ///< In its whole history.
    std::vector<Error> problems;
};

Result<ExaminedSnapshot> examineSnapshot(const std::filesystem::path& path) {
    ProgressBar bar("Reading");
    LS_ASSIGN(const File file, File::openForReading(path));
    ExaminedSnapshot examined;
    LS_ASSIGN(examined.snapshot, readSnapshot(file, drawnOn(bar, 0, 0.7)));
    const auto count = [&](const Event& event) {
        if (event.as<event::Allocated>()) ++examined.blocks;
        if (const auto* lost = event.as<event::EventsLost>()) {
            examined.problems.push_back(
                {.cause = fmt::format("{}, in {}", lost->reason, formatCount(lost->count, "place")),
                 .fix = "dump it while no other thread allocates, and skip no actions",
                 .file = path});
        }
    };
    LS_TRY(importSnapshot(examined.snapshot, {}, count, drawnOn(bar, 0.7, 1)));
    return examined;
}

void addFigures(const SnapshotFigures& figures, Json& json) {
    json["segments"] = figures.segments;
    json["reserved_bytes"] = figures.reservedBytes;
    json["allocated_bytes"] = figures.allocatedBytes;
    json["requested_bytes"] = figures.requestedBytes;
    json["peak_requested_bytes"] = figures.peakRequestedBytes;
    json["trace_events"] = figures.events;
    json["oom_events"] = figures.failures;
    json["streams"] = figures.streams;
    json["private_pools"] = figures.privatePools;
}

}  // namespace

Result<ExitStatus> describeSnapshot(const Invocation& call) {
    LS_ASSIGN(const ExaminedSnapshot examined, examineSnapshot(call.path));
    for (const Error& problem : examined.problems) printWarning(problem);
    SnapshotFigures total;
    Json devices = Json::array();
    std::vector<std::vector<std::string>> rows{
        {"", "reserved", "allocated", "peak requested", "segments", "streams", "private pools", "events", "failures"}};
    for (const auto& [index, device] : examined.snapshot.devices) {
        SnapshotFigures figures;
        figures.add(device);
        total.add(device);
        addFigures(figures, devices.emplace_back(Json{{"device", index}}));
        rows.push_back({fmt::format("GPU {}", index), formatBytes(figures.reservedBytes),
                        formatBytes(figures.allocatedBytes), formatBytes(figures.peakRequestedBytes),
                        formatCount(figures.segments), formatCount(figures.streams), formatCount(figures.privatePools),
                        formatCount(figures.events), formatCount(figures.failures)});
    }
    if (call.json) {
        Json json{{"format", "pytorch-snapshot"}};
        addFigures(total, json);
        json["allocations"] = examined.blocks;
        json["allocator_settings"] = examined.snapshot.settings.text();
        json["devices"] = std::move(devices);
        json["problems"] = problemsAsJson(examined.problems);
        printJson(json);
        return AllWell;
    }
    printLine(fmt::format("{}: {}, {}, {}\n", call.path.native(), snapshotSourceKind,
                          formatCount(examined.blocks, "allocation"), describeSettings(examined.snapshot.settings)));
    if (rows.size() > 1) printTable(rows);
    if (total.events == 0)
        printLine("\nIt has no history. For one, call torch.cuda.memory._record_memory_history() before the work.");
    if (total.failures > 0)
        printLine("\n`loaderscope report` explains the failure, and `predict` tries other settings.");
    return AllWell;
}

Result<ExitStatus> checkSnapshot(const Invocation& call) {
    LS_ASSIGN(const ExaminedSnapshot examined, examineSnapshot(call.path));
    if (call.json) {
        printJson({{"samples", 0}, {"allocations", examined.blocks}, {"problems", problemsAsJson(examined.problems)}});
    } else {
        printProblems(examined.problems, examined.problems.size());
        printLine(fmt::format("{}: {}, {}", call.path.native(), formatCount(examined.blocks, "allocation"),
                              formatCount(examined.problems.size(), "problem")));
    }
    return examined.problems.empty() ? AllWell : ProblemsFound;
}

}  // namespace loaderscope::cli
