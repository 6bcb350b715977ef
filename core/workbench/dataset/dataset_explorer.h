#pragma once

#include "core/datasets/survey/survey.h"
#include "core/workbench/dataset/dataset_view.h"
#include "core/workbench/dataset/sample_lookup.h"

namespace loaderscope::inline workbench {

/// The background jobs behind the Data workspace: the scan and its filter, the check, and finding a sample. For one
/// thread.
class DatasetExplorer {
public:
    explicit DatasetExplorer(std::shared_ptr<const Dataset> dataset) : dataset_(std::move(dataset)) {}

    /// It also resumes the scan.
    void setFilter(const std::string& text);
    void setScanPaused(bool paused) { scanPaused_ = paused; }
    void startCheck() { check_ = std::make_unique<DatasetCheck>(dataset_); }
    void cancelCheck();

    void lookUp(const std::string& indexOrKey);
    void cancelLookup() { lookup_.reset(); }
    /// Null unless one is under way.
    const SampleLookup* lookup() const { return lookup_.get(); }
    /// Gives the sample once, when it has been found.
    std::optional<std::uint64_t> takeFoundSample();

    bool busy() const;
    /// The scan runs only while the workspace is `shown`, so that it does not slow a loader that is being watched.
    void setShown(bool shown);
    DatasetView view() const;

private:
    void gatherProblems(const DatasetView& view) const;

    std::shared_ptr<const Dataset> dataset_;
    std::unique_ptr<Survey> survey_;
    std::string filter_;
    bool filterSent_ = true;
    bool scanPaused_ = false;
    std::unique_ptr<DatasetCheck> check_;
    std::unique_ptr<SampleLookup> lookup_;
    std::string lookupFailure_;
    bool isShown_ = false;
    mutable std::shared_ptr<const std::vector<Error>> problems_;
    mutable std::tuple<std::size_t, std::size_t, std::shared_ptr<const CheckReport>> problemSources_;
};

}  // namespace loaderscope::inline workbench
