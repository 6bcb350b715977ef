#pragma once

#include "core/findings/predict/request_log.h"

#include <cstdint>
#include <optional>
#include <stop_token>
#include <vector>

namespace loaderscope::inline findings {

struct Scenario {
    AllocatorSettings settings;
    std::optional<std::uint64_t> capacityBytes;  ///< What the allocator may reserve.
    /// Of equal free blocks the lowest is taken, as in older releases, and not that of the oldest segment.
    bool prefersLowAddresses = false;
    bool operator==(const Scenario&) const = default;
};

struct Prediction : AllocatorOutcome {
    Scenario scenario;
    bool lastRequestFailed = false;
};

/// Puts the requests to the allocator that the built-in loader uses. What the run found at its start keeps its place.
Prediction replay(const RequestHistory& history, const Scenario& scenario, const std::stop_token& stop = {});

/// With the run's own settings and capacity, and the rule for equal free blocks that reproduces the run.
Prediction replayAsRecorded(const RequestHistory& history, const std::stop_token& stop = {});

/// The run's own settings, each time with one option changed, likeliest to help first.
std::vector<AllocatorSettings> settingsWorthTrying(const AllocatorSettings& own);

/// What replays say about the failure, or the retries, that a history ends in.
struct SettingAdvice {
    bool reproduced = false;  ///< By the run's own settings. Otherwise nothing else was tried.
    std::optional<Prediction> helps;
};

SettingAdvice findHelpfulSetting(const RequestHistory& history);

}  // namespace loaderscope::inline findings
