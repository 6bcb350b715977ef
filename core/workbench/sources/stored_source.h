#pragma once

#include "core/workbench/program/batch_preview.h"
#include "core/workbench/program/captured_batches.h"
#include "core/workbench/sources/run_source.h"

namespace loaderscope::inline workbench {

/// A trace that is whole: that of a snapshot, of an example, or of several ranks merged.
class StoredSource : public RunSource {
public:
    StoredSource(TraceReader trace, std::optional<std::uint64_t> requestedBatch);

    Result<void> save(const std::filesystem::path& path) override;
    Change readMore() override;
    bool isOpening() const override { return isOpening_; }
    std::optional<Progress> progress() const override;
    void describe(RunViewState& viewState) const override;

protected:
    /// Reads that run's trace from its start, in the place of the present one's.
    void startOver(std::unique_ptr<OpenRun> run);
    bool readEvents();
    /// Returns whether the opening has just ended.
    bool finishOpening();
    /// Puts the cursor where the user would first look.
    virtual void goToStart();
    /// The batch's values as they were copied, if they were.
    virtual std::optional<Bytes> valuesOf(const BatchDetail& batch, ValuesOf part) const;

    std::optional<std::uint64_t> requestedBatch_;

private:
    void reopenDataset();
    void goToPeakOfMemory();
    std::string subtitle(const ProgramStatus& status) const;
    void describeValues(RunViewState& viewState) const;
    void describeStages(RunViewState& viewState) const;

    bool isOpening_ = true;
    std::string whyNoDataset_;
    mutable std::pair<BatchId, std::shared_ptr<const BatchPreview>> lastPreview_;
    mutable std::pair<BatchId, std::shared_ptr<const StagePictures>> lastStages_;
};

}  // namespace loaderscope::inline workbench
