#pragma once

#include "core/workbench/builders/open_run.h"
#include "core/workbench/dataset/dataset_explorer.h"
#include "core/workbench/open_request.h"

namespace loaderscope::inline workbench {

/// A dataset from which the window can read the run's samples again.
struct OpenDataset {
    OpenDataset(std::shared_ptr<const Dataset> opened, OpenOptions openedWith, const LoaderSettings& settings,
                Tokenizer::Pointer tokenizer)
        : dataset(std::move(opened)), options(std::move(openedWith)), explorer(dataset),
          contents(std::make_shared<Contents>(dataset, settings, std::move(tokenizer))) {}

    std::shared_ptr<const Dataset> dataset;
    OpenOptions options;
    DatasetExplorer explorer;
    std::shared_ptr<const Contents> contents;
};

/// Where the window's run comes from. Each kind of source is a subclass.
class RunSource : public EventSupply {
public:
    /// A source may put another in its place, as when a setting changes.
    OpenRun& run() { return *run_; }
    const OpenRun& run() const { return *run_; }
    /// Null where none is at hand.
    OpenDataset* dataset() const { return dataset_.get(); }
    const std::optional<LoaderSettings>& settings() const { return settings_; }

    virtual Result<void> step(StepUnit unit, Direction direction);
    virtual Result<void> goToBatch(std::uint64_t number);
    virtual Result<void> changeSettings(const LoaderSettings& /*settings*/) { return {}; }
    virtual void endProgram() {}
    virtual Result<void> save(const std::filesystem::path& path) = 0;

    enum class Change { None, Background, Cursor };
    /// Reads new events into the run, for a few milliseconds.
    virtual Change readMore() = 0;
    /// Whether the events that were there at the start are still being read.
    virtual bool isOpening() const { return false; }
    /// Whether events are still coming, though nobody waits for them.
    virtual bool isRunningAhead() const { return !run_->index.caughtUp(); }
    /// What the user is waiting for, if anything.
    virtual std::optional<Progress> progress() const = 0;
    /// Fills in what only this kind of source knows.
    virtual void describe(RunViewState& viewState) const = 0;

protected:
    std::unique_ptr<OpenRun> run_;
    std::unique_ptr<OpenDataset> dataset_;
    std::optional<LoaderSettings> settings_;
};

}  // namespace loaderscope::inline workbench
