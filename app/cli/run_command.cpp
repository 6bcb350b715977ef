#include "app/cli/batch_file.h"
#include "app/cli/commands.h"
#include "app/cli/dataset_output.h"
#include "app/cli/run_tally.h"
#include "app/cli/stop_signal.h"
#include "core/engine/loader/loader.h"
#include "core/engine/loader/training_run.h"
#include "core/output/json_report.h"
#include "core/output/output_guard.h"
#include "core/output/text_report.h"
#include "core/trace/file/trace_writer.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

Result<void> checkOutputs(const Invocation& call, const Dataset& dataset) {
    LS_TRY(checkNotInDataset(call.output, dataset));
    if (!call.saveBatch) return {};
    std::error_code ignored;
    const auto resolved = [&](const auto& path) { return weakly_canonical(absolute(path, ignored), ignored); };
    if (!call.output.empty() && resolved(call.output) == resolved(call.saveBatch->file)) {
        return fail(
            {.cause = "it is named for both the trace and the batch", .fix = "name two files", .file = call.output});
    }
    return checkNotInDataset(call.saveBatch->file, dataset);
}

std::string deviceName(const Catalog& catalog) {
    for (const auto& [id, space] : catalog.spaces) {
        if (space.kind == SpaceKind::Gpu) return space.name;
    }
    return "Host";
}

class RunCommand {
public:
    explicit RunCommand(const Invocation& call) : call_(call) {}
    Result<ExitStatus> execute();

private:
    Result<void> openOutputs();
    Result<void> takeBatch(const LoadedBatch& batch);
    Result<void> runToEnd();
    void drawProgress(ProgressBar& bar) const;
    std::vector<Error> problems() const;
    void printAsJson(const Report& report);
    void printForPeople(const Report& report) const;

    const Invocation& call_;
    RunTally tally_;
    std::shared_ptr<const Dataset> dataset_;
    std::unique_ptr<TraceWriter> trace_;
    std::optional<NpzWriter> unsavedBatch_;
    Json order_ = Json::array();
    RuleSet rules_;
};

Result<ExitStatus> RunCommand::execute() {
    LS_TRY(validate(call_.loader));
    LS_ASSIGN(dataset_, openDataset(call_.path, call_.open));
    LS_TRY(checkOutputs(call_, *dataset_));
    catchStopSignals();
    LS_TRY(openOutputs());
    const Result<void> outcome = runToEnd();
    tally_.finish();
    if (trace_) LS_TRY(trace_->finish(rules_.verdict()));
    // Running out of memory is something found. Any other failure lies in what was asked for.
    if (!outcome && outcome.error().kind != ErrorKind::OutOfMemory) return fail(outcome.error());
    if (!outcome) printError(outcome.error());
    if (unsavedBatch_) {
        const Error unsaved{.cause =
                                fmt::format("there is no batch {} to save: the run gave {}", call_.saveBatch->number,
                                            formatCount(tally_.batches, "batch", "batches")),
                            .fix = "count batches from 0, through all epochs",
                            .file = call_.saveBatch->file};
        if (outcome && stopSignal() == 0) return fail(unsaved);
        printWarning(unsaved);
    }

    const Report report = reportOnRun(rules_);
    call_.json ? printAsJson(report) : printForPeople(report);
    if (stopSignal() != 0) return static_cast<ExitStatus>(128 + stopSignal());
    return !outcome || report.hasProblems() || !problems().empty() ? ProblemsFound : AllWell;
}

Result<void> RunCommand::openOutputs() {
    if (call_.saveBatch) {
        LS_ASSIGN(AtomicFile file, AtomicFile::create(call_.saveBatch->file));
        unsavedBatch_.emplace(std::move(file));
    }
    if (!call_.output.empty()) {
        LS_ASSIGN(trace_, TraceWriter::create(call_.output));
    }
    return {};
}

Result<void> RunCommand::runToEnd() {
    EventSink sink([this](const Event& event) {
        rules_.apply(event);
        if (trace_) trace_->append(event);
    });
    LS_ASSIGN(const auto run, TrainingRun::start(dataset_, call_.loader, sink,
                                                 {.openedWith = call_.open,
                                                  .onBatch = [this](const auto& batch) { return takeBatch(batch); }}));
    ProgressBar bar("Loading");
    while (!run->finished()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        if (stopSignal() != 0) run->requestStop();
        if (!call_.listBatches || call_.json) drawProgress(bar);
    }
    return run->wait();
}

Result<void> RunCommand::takeBatch(const LoadedBatch& batch) {
    tally_.add(batch);
    if (call_.listBatches && call_.json) order_.push_back(batch.samples);
    if (call_.listBatches && !call_.json)
        printLine(fmt::format("batch {}: {}", batch.number, fmt::join(batch.samples, " ")));
    if (unsavedBatch_ && batch.number == call_.saveBatch->number) {
        LS_TRY(saveBatch(batch, *unsavedBatch_));
        unsavedBatch_.reset();
    }
    return {};
}

void RunCommand::drawProgress(ProgressBar& bar) const {
    const IndexProgress index = dataset_->progress();
    if (!index.complete && tally_.batches == 0) return bar.update(index.fraction, "indexing");
    const double perEpoch = static_cast<double>(samplingFor(call_.loader).batchesPerEpoch(index.samples));
    const double indexed = index.complete ? 1 : index.fraction;
    bar.update(static_cast<double>(tally_.batches) / std::max(perEpoch, 1.0) * indexed / call_.loader.epochs,
               formatCount(tally_.samples, "sample"));
}

std::vector<Error> RunCommand::problems() const {
    std::vector<Error> all = dataset_->problems();
    std::erase_if(all, std::not_fn(losesSamples));
    for (const auto& [sample, error] : tally_.damaged) all.push_back(error);
    return all;
}

void RunCommand::printAsJson(const Report& report) {
    const auto samples = static_cast<double>(tally_.samples);
    const auto seconds = [](std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; };
    Json json{{"samples", tally_.samples.load()},
              {"batches", tally_.batches.load()},
              {"samples_left_out", tally_.samplesLeftOut},
              {"device", deviceName(report.catalog)},
              {"seconds", seconds(tally_.elapsedNs)},
              {"samples_per_second", samples / seconds(tally_.elapsedNs)},
              {"cpu_seconds_per_sample", samples > 0 ? Json(seconds(tally_.cpuNs) / samples) : Json()},
              {"first_batch_seconds", tally_.firstBatchNs ? Json(seconds(*tally_.firstBatchNs)) : Json()},
              {"peak_memory_bytes", tally_.peakMemoryBytes},
              {"epoch_memory_bytes", tally_.epochMemoryBytes},
              {"interrupted", stopSignal() != 0},
              {"problems", problemsAsJson(problems())}};
    addFindings(report, json);
    if (call_.listBatches) json["order"] = std::move(order_);
    printJson(json);
}

void RunCommand::printForPeople(const Report& report) const {
    const std::uint64_t samples = tally_.samples;
    printLine(fmt::format("{}: {} in {}{}", call_.path.native(), formatCount(samples, "sample"),
                          formatCount(tally_.batches, "batch", "batches"),
                          stopSignal() != 0 ? ", then interrupted" : ""));
    std::vector<std::vector<std::string>> rows{{"device", deviceName(report.catalog)},
                                               {"time", formatDuration(tally_.elapsedNs)}};
    if (samples > 0) {
        const double rate = static_cast<double>(samples) * 1e9 / static_cast<double>(tally_.elapsedNs);
        rows.push_back({"rate", rate < 10 ? fmt::format("{:.2f} samples/s", rate)
                                          : formatCount(static_cast<std::uint64_t>(rate)) + " samples/s"});
        rows.push_back({"CPU time", formatDuration(tally_.cpuNs / static_cast<std::int64_t>(samples)) + " a sample"});
        rows.push_back({"first batch", "after " + formatDuration(*tally_.firstBatchNs)});
    }
    rows.push_back({"peak memory", formatBytes(tally_.peakMemoryBytes)});
    if (tally_.samplesLeftOut > 0) rows.push_back({"left out", formatCount(tally_.samplesLeftOut, "sample")});
    if (trace_) rows.push_back({"trace", call_.output});
    if (call_.saveBatch && !unsavedBatch_) rows.push_back({"saved batch", call_.saveBatch->file});
    printTable(rows);
    printLine();
    if (const std::vector<Error> found = problems(); !found.empty()) {
        printProblems(found, 20);
        printLine();
    }
    printLine(shortText(report));
}

}  // namespace

Result<ExitStatus> runLoader(const Invocation& call) {
    return RunCommand(call).execute();
}

}  // namespace loaderscope::cli
