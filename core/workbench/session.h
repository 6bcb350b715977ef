#pragma once

#include "core/output/compare/run_comparison.h"
#include "core/sources/snapshot/snapshot.h"
#include "core/workbench/program/program_launch.h"
#include "core/workbench/sources/run_source.h"

namespace loaderscope::inline workbench {

/// One open dataset or trace, and what the window shows of it. For one thread.
class Session {
public:
    static Result<std::unique_ptr<Session>> open(const OpenRequest& request, const ImportProgress& progress = {});
    static Result<std::unique_ptr<Session>> openExample(const std::string& name, bool fixed,
                                                        const std::stop_token& stop);
    static Result<std::unique_ptr<Session>> launch(const LaunchRequest& request, const std::stop_token& stop);
    Session(std::unique_ptr<RunSource> source, const std::filesystem::path& path);

    /// Absolute; empty for an example.
    const std::filesystem::path& path() const { return path_; }
    RunSource& source() { return *source_; }
    OpenRun& run() { return source_->run(); }
    Navigator& navigator() { return run().navigator; }

    /// It takes effect in the next advance().
    void setViewport(const Viewport& viewport) { viewport_ = viewport; }
    void toggleFold(const std::string& fold);
    Result<void> saveTrace(const std::filesystem::path& path);

    using ComparisonJob = std::function<Result<RunComparison>()>;
    /// Gives a job for any thread, which compares that run with this one as far as it has come.
    Result<ComparisonJob> compareWith(const std::filesystem::path& earlier) const;

    using Change = RunSource::Change;
    /// Takes in new events, carries out waiting moves, and starts the jobs that the viewport needs. If nobody waits for
    /// a frame, it also reads ahead.
    Change advance(bool isIdle = true);
    /// Whether advance() has work that waits for nothing.
    bool isBusy() const;
    /// Whether advance() is worth calling again soon.
    bool active() const;
    std::optional<Progress> progress() const;
    /// As of the last advance().
    RunViewState viewState() const;

private:
    /// Whether the viewport needs every event, which a trace that opened from its summaries has yet to read.
    bool isJudging() const;
    void showSpaceOfSelection();
    /// Returns whether any is running.
    bool tendJobs();

    std::unique_ptr<RunSource> source_;
    std::uint64_t number_;
    std::filesystem::path path_;
    Viewport viewport_;
    std::set<std::string> openedFolds_;
    NodeId lastSelectedNode_{};
    bool jobsWereRunning_ = true;
    bool wasRunningAhead_ = true;
};

}  // namespace loaderscope::inline workbench
