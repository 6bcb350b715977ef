#pragma once

#include "core/workbench/dataset/dataset_view.h"

#include <QString>

namespace loaderscope::ui {

inline constexpr std::size_t valuesInAWideColumn = 20;

/// The samples that pass the filter, by their positions among those.
class SampleList {
public:
    SampleList() = default;
    explicit SampleList(const DatasetView& dataset)
        : matches_(dataset.survey->matches), samples_(dataset.index.samples) {}

    std::uint64_t count() const { return matches_ ? matches_->size() : samples_; }
    std::uint64_t sampleAt(std::uint64_t position) const { return matches_ ? matches_->at(position) : position; }
    /// Of that sample, or of the next one if it is not listed.
    std::uint64_t positionOf(std::uint64_t sample) const { return matches_ ? matches_->countBelow(sample) : sample; }
    bool contains(std::uint64_t sample) const { return matches_ ? matches_->contains(sample) : sample < samples_; }

private:
    decltype(SurveyResult::matches) matches_;
    std::uint64_t samples_ = 0;
};

/// What the user does in the grid or the table.
struct SampleHandlers {
    std::function<void(std::uint64_t)> choose;
    std::function<void(std::int64_t)> step;
    std::function<void()> open;
};

/// `summary` is null until the sample has been read.
QString describeSample(std::uint64_t sample, const SampleSummary* summary);

}  // namespace loaderscope::ui
