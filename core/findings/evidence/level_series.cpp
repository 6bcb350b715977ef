#include "core/findings/evidence/level_series.h"

#include "core/findings/wording.h"

namespace loaderscope::inline findings {

std::string LevelSeries::whyUndecided(const Deliveries& deliveries) const {
    if (readings(deliveries) >= GrowthSeries::minReadings) return {};
    return tooShort(readings(deliveries), GrowthSeries::minReadings,
                    deliveries.stepName() == "batch" ? "batches after warm-up" : "readings after start-up");
}

}  // namespace loaderscope::inline findings
