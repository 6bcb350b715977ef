#pragma once

#include "core/report/run_comparison.h"
#include "core/snapshot/snapshot.h"
#include "core/workbench/dataset_explorer.h"
#include "core/workbench/followed_trace.h"
#include "core/workbench/frame.h"
#include "core/workbench/live_run.h"
#include "core/workbench/navigator.h"
#include "core/workbench/program_launch.h"
#include "core/workbench/source_shelf.h"
#include "core/workbench/timeline_window.h"

namespace loaderscope {

struct OpenRequest {
    std::filesystem::path path;
    OpenOptions options;
    LoaderSettings settings = LoaderSettings::forWindow();
    std::optional<std::uint64_t> batch;
    std::vector<std::filesystem::path> morePaths;  ///< The traces of a run's other ranks.
    std::uint64_t scratchLimitBytes = GiB;         ///< Of each run of the built-in loader.
};

/// One open dataset or trace, with its cursor and selection. For one thread.
class Session {
public:
    static Result<std::unique_ptr<Session>> open(const OpenRequest& request, const ImportProgress& progress = {});
    static Result<std::unique_ptr<Session>> openExample(const std::string& name, bool fixed,
                                                        const std::stop_token& stop);

    static Result<std::unique_ptr<Session>> launch(const LaunchRequest& request, const std::stop_token& stop);

    const std::filesystem::path& path() const { return path_; }
    Navigator& navigator() { return run_->navigator; }
    TimelineWindow& timeline() { return run_->timeline; }

    /// These start a new run when the batch lies before the live run's first one, or far beyond its head.
    Result<void> step(StepUnit unit, Direction direction);
    Result<void> goToBatch(std::uint64_t number);
    /// Starts a new run at the same batch. After a failure the old run goes on.
    Result<void> changeSettings(const LoaderSettings& settings);

    void endProgram();

    void showSpace(SpaceId space) { run_->space = space; }
    void askWhatIf(const WhatIf& question) { run_->whatIf.ask(question); }
    void toggleFold(const std::string& fold);
    /// Both are null where no dataset is at hand.
    const Dataset* dataset() const { return dataset_.get(); }
    DatasetExplorer* explorer() { return explorer_.get(); }
    /// What would open the dataset again, with its present settings.
    OpenRequest request() const { return {dataset_->info().path, options_, *settings_}; }
    Result<void> saveTrace(const std::filesystem::path& path);
    /// Of that run with this one, as far as it has come.
    Result<RunComparison> compareWith(const std::filesystem::path& earlier);

    enum class Change { None, Background, Cursor };
    /// Takes in new events, and carries out waiting moves. If nobody waits for a frame, it also reads ahead.
    Change advance(bool isIdle = true);
    /// Whether advance() has work that waits for nothing.
    bool isBusy() const;
    /// Whether advance() is worth calling again soon.
    bool active() const;
    std::optional<Progress> progress() const;
    RunFrame frame(const Viewport& viewport);

private:
    /// What starts afresh with each run.
    struct Run {
        Run(TraceReader trace, std::unique_ptr<LiveRun> liveRun, std::int64_t expectedStepNs);

        std::uint64_t number;
        std::unique_ptr<LiveRun> live;
        RunIndex index;
        Verdict verdict;
        Navigator navigator;
        TimelineWindow timeline;
        std::optional<Error> writeFailure;
        SpaceId space{};
        NodeId spaceChosenFor{};
        std::map<SpaceId, LifetimeCache> lifetimes;
        LedgerCharts ledger;
        WhatIfRunner whatIf;
        std::optional<SourceShelf> sources;
        std::optional<std::uint32_t> slotToRestore;
    };

    Session();
    static std::unique_ptr<Session> fromTrace(TraceReader trace, std::optional<std::uint64_t> batch);
    Result<void> startRun(const LoaderSettings& settings, std::uint64_t firstBatch, std::uint64_t shownBatch);
    void arriveInTrace();
    void goToPeakOfMemory();
    void reopenDataset();
    bool runningAhead() const;
    bool isJudging() const { return needsEveryEvent_ && run_->index.judgedFraction() < 1; }

    /// Returns whether the program's status has changed.
    bool followTrace();
    void readReplacedTrace();
    /// False if the trace is to be opened as a finished one.
    bool arriveInGrowingTrace();
    void describeValues(RunFrame& frame);
    std::vector<std::string> loaderNames() const;

    void describeSource(RunFrame& frame);
    void showCode(RunFrame& frame);
    /// Null unless a finding is selected.
    const Finding* selectedFinding() const;
    TransportView transportView() const;
    Inspection inspectSelection(const Viewport& viewport) const;
    Inspection inspectSample(std::uint64_t sample) const;
    std::set<NodeId> highlightedNodes() const;
    /// None unless the selected finding, or a failure, is about one of them.
    SpaceId spaceAtFault(const std::vector<event::SpaceDeclared>& spaces) const;
    MemoryView memoryView(const Viewport& viewport, TimeRange range);
    OwnershipView ownershipView() const;
    LedgerChart ledgerChart();

    std::uint64_t number_;
    std::filesystem::path path_;
    OpenOptions options_;
    std::uint64_t scratchLimitBytes_ = 0;
    std::optional<Error> openingWarning_;
    std::optional<LoaderSettings> settings_;
    std::shared_ptr<const Dataset> dataset_;
    std::shared_ptr<const Contents> contents_;
    std::string contentsAbsence_;
    std::string lastSourcePath_;
    std::unique_ptr<DatasetExplorer> explorer_;
    std::set<std::string> openedFolds_;
    std::optional<FollowedTrace> followed_;
    std::pair<BatchId, std::shared_ptr<const BatchPreview>> preview_;
    bool playsOnArrival_ = false;
    Sequence arrivedAt_ = 0;  ///< A cursor that is still there has not been moved by the user.
    std::unique_ptr<Run> run_;
    bool readingTrace_ = false;
    bool needsEveryEvent_ =
        false;  ///< The view on show does, which a trace that opened from its outlines has not read.
    std::optional<std::uint64_t> requestedBatch_;
    bool jobsWereRunning_ = true;
    bool wasRunningAhead_ = true;
};

}  // namespace loaderscope
