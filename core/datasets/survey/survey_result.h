#pragma once

#include "core/datasets/survey/filter.h"
#include "core/datasets/survey/histogram.h"
#include "core/datasets/survey/sample_set.h"

namespace loaderscope::inline datasets {

/// What a scan has learnt so far.
struct SurveyResult {
    static constexpr std::size_t mostDamagedListed = 1'000;

    std::uint64_t scanned = 0;  ///< The first so many samples are in the schema and the histograms.
    bool complete = false;      ///< Both the scan and the filter have reached the last sample.
    Schema schema;
    std::vector<Histogram> histograms;
    /// Samples that cannot be read. Pictures are not decoded, so a check may find more.
    std::uint64_t damagedCount = 0;
    std::vector<Error> damaged;

    std::string filter;
    std::optional<FilterError> filterError;
    std::optional<SampleSet> matches;  ///< Present while a filter applies.
    std::uint64_t filtered = 0;        ///< How many samples it has been tried on.
};

}  // namespace loaderscope::inline datasets
