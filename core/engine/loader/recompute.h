#pragma once

#include "core/datasets/dataset.h"
#include "core/engine/loader/settings.h"

namespace loaderscope::inline engine {

struct StagedField {
    Field field;
    std::string layout;       ///< "HWC" or "CHW" for a decoded picture, else empty.
    bool normalized = false;  ///< With imageNetMean and imageNetDeviation.
};

struct StagedSample {
    std::string stage;  ///< As in the run's StageEnded events.
    std::vector<StagedField> fields;
};

/// The sample as read, then after each transform that changes it: the last entry is what collation gets. Transforms
/// are pure functions of seed, epoch and index, so this equals what the run computed. It records no events.
Result<std::vector<StagedSample>> recomputeSample(const Dataset& dataset, const LoaderSettings& settings,
                                                  std::uint32_t epoch, std::uint64_t index);

}  // namespace loaderscope::inline engine
