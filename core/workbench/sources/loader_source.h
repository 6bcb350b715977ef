#pragma once

#include "core/workbench/sources/live_run.h"
#include "core/workbench/sources/run_source.h"

namespace loaderscope::inline workbench {

/// The built-in loader on a dataset. It starts a new run for other settings, and for a batch that is out of reach.
class LoaderSource final : public RunSource {
public:
    static Result<std::unique_ptr<LoaderSource>> open(const OpenRequest& request);
    explicit LoaderSource(std::uint64_t scratchLimitBytes) : scratchLimitBytes_(scratchLimitBytes) {}

    bool canGoOn() const override { return !run_->index.trace().complete() && !run_->index.damage(); }
    void allowBatches(std::size_t count) override { live_->allow(count); }

    Result<void> step(StepUnit unit, Direction direction) override;
    Result<void> goToBatch(std::uint64_t number) override;
    /// Stays at the same batch. After a failure the old run goes on.
    Result<void> changeSettings(const LoaderSettings& settings) override;
    Result<void> save(const std::filesystem::path& path) override;

    Change readMore() override;
    bool isRunningAhead() const override;
    std::optional<Progress> progress() const override;
    void describe(RunViewState& viewState) const override;

private:
    Result<void> startRun(const LoaderSettings& settings, std::uint64_t firstBatch, std::uint64_t shownBatch);

    std::uint64_t scratchLimitBytes_;
    std::unique_ptr<LiveRun> live_;
    std::optional<Error> writeFailure_;
    std::string tokenizerFault_;
};

}  // namespace loaderscope::inline workbench
