#include "core/analysis/findings/level_series.h"

#include "core/analysis/findings/wording.h"

namespace loaderscope {

std::string LevelSeries::whyUndecided(const Deliveries& deliveries) const {
    if (readings(deliveries) >= GrowthSeries::minReadings) return {};
    return tooShort(readings(deliveries), GrowthSeries::minReadings,
                    deliveries.stepName() == "batch" ? "steady batches" : "readings after start-up");
}

}  // namespace loaderscope
