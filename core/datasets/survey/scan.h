#pragma once

#include "core/base/units.h"
#include "core/datasets/survey/chart_memory.h"
#include "core/datasets/survey/charts.h"
#include "core/datasets/survey/survey_result.h"

namespace loaderscope::inline datasets {

/// One pass over a dataset in order, a sample at a time. A new filter catches up from the first sample. For one thread.
class Scan {
public:
    explicit Scan(const Dataset& dataset, std::uint64_t mostRememberedBytes = 128 * MiB)
        : dataset_(dataset), mostRememberedBytes_(mostRememberedBytes) {}

    /// A blank text, like a wrong one, lets all samples through.
    void setFilter(std::string text);
    /// Takes one more sample. Returns false if the index has none to offer, for now or for good.
    bool step();
    bool complete() const;
    SurveyResult result() const;

private:
    bool probe();
    void parseFilter();
    void survey(const SampleFacts& facts);
    void tryFilter(std::optional<SampleFacts> facts);

    const Dataset& dataset_;
    std::uint64_t mostRememberedBytes_;
    IndexProgress index_;
    ChartPlanner planner_;
    std::uint64_t probed_ = 0;
    std::vector<Chart> charts_;
    std::optional<ChartMemory> memory_;  ///< Present once the charts are chosen.
    std::vector<double> row_;
    std::optional<Filter> filter_;
    SurveyResult found_;  ///< Without its histograms.
};

}  // namespace loaderscope::inline datasets
