#pragma once

#include "core/findings/predict/replay.h"

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace loaderscope::inline findings {

/// What is absent stays as it was in the run.
struct WhatIf {
    std::optional<AllocatorSettings> settings;
    std::optional<std::uint64_t> capacityBytes;
    bool operator==(const WhatIf&) const = default;
};

/// One GPU's run, beside its replays.
struct AllocatorComparison {
    std::string device;
    std::string summary;  ///< How many requests, and in what capacity.
    AllocatorOutcome recorded;
    std::optional<std::uint64_t> recordedCapacityBytes;
    /// With the run's own settings first. Then come those asked for, or else the usual ones to try.
    std::vector<Prediction> replays;
    std::size_t asked = 0;
    std::vector<std::string> caveats;  ///< Sentences.
};

AllocatorComparison compareSettings(const RequestHistory& history, const WhatIf& question,
                                    const std::stop_token& stop = {});

/// The replay's settings. Where they add to the run's own, only what they add: "+ max_split_size_mb:128".
std::string describeReplay(const AllocatorComparison& comparison, const Prediction& replay);

/// "1,326 MiB": peaks that are compared differ by less than formatBytes() shows.
std::string formatMebibytes(std::uint64_t bytes);

/// "fits", "gets past the failure, and needs at least 1,326 MiB", or
/// "runs out at event 120, asking for 2 GiB at train.py:14"
std::string describeResult(const AllocatorOutcome& outcome, const Catalog& catalog);

}  // namespace loaderscope::inline findings
