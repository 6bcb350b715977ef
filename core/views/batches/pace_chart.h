#pragma once

#include "core/findings/pace/pace_model.h"

namespace loaderscope::inline views {

class RunIndex;

/// The predicted pace for each number of workers.
struct PaceChart {
    struct Point {
        std::uint32_t workers = 0;
        Pace asked;
        Pace unchanged;  ///< With all but the workers as recorded.
        std::string description;
    };

    std::string whyNone;  ///< Empty if there are points.
    PaceSettings recorded;
    PaceSettings asked;
    double cores = 0;  ///< Of the recording.
    std::uint32_t cheapestWorkers = 0;
    std::vector<Point> points;
    std::vector<std::string> stages;
    std::string summary;
    std::vector<std::string> unknowns;
};

/// Keeps the last chart, since it takes many replays.
class PaceCharts {
public:
    /// With no question, it shows the cheapest setting that is near the best.
    std::shared_ptr<const PaceChart> query(const RunIndex& run, LoaderId loader,
                                           const std::optional<PaceSettings>& question);

private:
    std::shared_ptr<const PaceChart> chart_;
    LoaderId loader_{};
    std::optional<PaceSettings> question_;
    std::uint64_t deliveries_ = 0;
};

}  // namespace loaderscope::inline views
