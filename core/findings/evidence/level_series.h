#pragma once

#include "core/findings/evidence/deliveries.h"
#include "core/findings/evidence/statistics.h"

namespace loaderscope::inline findings {

/// A level that is read whenever Deliveries says so. It starts again once the program turns out to have a loader, as
/// readings by the clock and by the batch do not compare.
class LevelSeries {
public:
    void read(std::uint64_t level, const Deliveries& deliveries) {
        if (stepName_ != deliveries.stepName()) series_ = {};
        stepName_ = deliveries.stepName();
        series_.add(level, deliveries.step());
    }
    /// Absent unless it grows by this much.
    std::optional<GrowthSeries::Growth> growth(std::uint64_t minRise, const Deliveries& deliveries) const {
        const auto growth = readings(deliveries) > 0 ? series_.growth() : std::nullopt;
        return growth && growth->reaches(minRise) ? growth : std::nullopt;
    }
    std::uint64_t readings(const Deliveries& deliveries) const {
        return stepName_ == deliveries.stepName() ? series_.readings() : 0;
    }
    /// Empty if there are enough readings to tell.
    std::string whyUndecided(const Deliveries& deliveries) const;

private:
    GrowthSeries series_;
    std::string_view stepName_;
};

}  // namespace loaderscope::inline findings
