#pragma once

#include "core/sources/record/examples.h"
#include "core/workbench/dataset/sample_saving.h"
#include "core/workbench/job_pool.h"
#include "core/workbench/session.h"
#include "core/workbench/view_state.h"

namespace loaderscope::inline workbench {

/// All that a front end calls. Commands return at once and are carried out in order on the workbench's thread, which
/// answers with a new ViewState. A command that needs something open does nothing otherwise.
class Workbench {
public:
    using Listener = std::function<void(std::shared_ptr<const ViewState>)>;

    /// `listener` is called on the workbench's thread.
    explicit Workbench(Listener listener);
    ~Workbench();

    /// What is open stays so if the new one fails.
    void open(const OpenRequest& request);
    void openDemo();
    void openExample(const std::string& name, bool fixed);
    /// The program runs on when something else is opened, or the workbench goes.
    void launch(const LaunchRequest& request);
    void endProgram();
    void close();
    /// Gives up the job that the frame's progress names.
    void cancel();
    void dismissError();

    void setViewport(const Viewport& viewport);
    void setBreakpoints(const Breakpoints& breakpoints);
    void setPlaying(bool playing);
    void step(StepUnit unit, Direction direction);
    void goToBatch(std::uint64_t number);
    void goToNewestBatch();
    void followLoader(std::optional<std::uint32_t> loader);
    void seekTime(std::int64_t timeNs);
    void seekEvent(Sequence sequence);
    void select(const Selection& selection);
    void reveal(NodeId node);

    void zoomTimeline(double factor, double anchor);
    void panTimeline(double distance);
    void showWholeTimeline();
    /// None shows all spaces.
    void showSpace(SpaceId space);
    /// Owners' growth is counted from the cursor's moment, or with false from the start of training again.
    void compareFromCursor(bool isOn);
    void askWhatIf(const WhatIf& question);
    void askLines(const LinesQuestion& question);
    /// With none, the cheapest setting that is near the best.
    void askPace(const std::optional<PaceSettings>& question);
    void toggleFold(const std::string& fold);

    void changeSettings(const LoaderSettings& settings);
    /// Opens the live run's dataset in another way, such as at another split.
    void reopenDataset(std::function<void(OpenOptions&)> change);
    void filterSamples(const std::string& filter);
    void setScanPaused(bool paused);
    /// Selects it, or says in the frame why not. An empty text only clears that.
    void goToSample(const std::string& indexOrKey);
    void saveSample(const SaveRequest& request);
    void checkDataset();
    void cancelCheck();
    void saveTrace(const std::filesystem::path& path);
    // These two run on threads of their own, so that stepping goes on.
    void compareWith(const std::filesystem::path& earlier);
    /// For a front end's own file. `write` is not called if the path is in the dataset, or is a trace or snapshot.
    void saveFile(const std::filesystem::path& path, std::function<Result<void>()> write);

    /// A frame whose commandsDone equals this reflects every command so far.
    std::uint64_t commandsPosted() const;
    /// For reading Contents.
    JobPool& pool() { return pool_; }

private:
    using Command = std::function<void()>;
    using Opener = std::function<Result<std::unique_ptr<Session>>(const std::stop_token&)>;

    struct Outcome {
        std::string confirmation;
        std::shared_ptr<const RunComparison> comparison;
    };
    struct Job {
        std::string label;
        std::future<Result<Outcome>> outcome;
    };

    void post(Command command);
    void startJob(std::string label, std::function<Result<Outcome>()> job);
    /// Returns whether one has ended.
    bool finishJobs();
    void withSession(std::function<void(Session&)> use);
    void tryWithSession(std::function<Result<void>(Session&)> use);
    void withExplorer(std::function<void(DatasetExplorer&)> use);
    void openWith(std::string label, Opener opener);
    void serve(const std::stop_token& stop);
    void publish(std::optional<Progress> progress);

    Listener listener_;
    JobPool pool_;

    mutable std::mutex mutex_;
    std::condition_variable_any posted_;
    std::deque<Command> commands_;
    std::uint64_t commandsPosted_ = 0;
    std::stop_source cancelOpening_;
    std::shared_ptr<const GpuReadings> gpus_;
    bool gpusChanged_ = false;

    // Only the workbench's thread touches these.
    std::unique_ptr<Session> session_;
    Viewport viewport_;
    Breakpoints breakpoints_;
    std::optional<Error> error_;
    std::shared_ptr<const OpenRequest> refused_;  ///< What `error_` is about, if that is opening a path.
    std::string confirmation_;
    std::shared_ptr<const RunComparison> comparison_;
    std::vector<Job> jobs_;
    std::vector<Job> cancelledJobs_;  ///< Nobody waits for their outcomes.
    std::uint64_t commandsDone_ = 0;

    GpuWatcher gpuWatcher_;
    std::jthread thread_;
};

}  // namespace loaderscope::inline workbench
