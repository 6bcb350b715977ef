#pragma once

#include "core/predict/request_log.h"

#include <cstdint>
#include <optional>
#include <stop_token>
#include <vector>

namespace loaderscope {

struct Scenario {
    AllocatorSettings settings;
    std::optional<std::uint64_t> capacityBytes;  ///< What the allocator may reserve.
    bool operator==(const Scenario&) const = default;
};

struct Prediction : AllocatorOutcome {
    /// The peaks in one stretch of requests.
    struct Level {
        std::uint64_t allocatedBytes = 0;
        std::uint64_t reservedBytes = 0;
    };
    static constexpr std::size_t mostLevels = 400;

    Scenario scenario;
    /// The failure of a request that the run was granted ends a replay. One that the run survived does not.
    bool stopped = false;
    bool lastRequestFailed = false;
    std::vector<Level> levels;   ///< Over equal stretches, up to where it stopped.
    std::size_t levelCount = 0;  ///< That a whole replay has.
};

/// Puts the requests to the allocator that the built-in loader uses. What the run found at its start keeps its place.
Prediction replay(const RequestHistory& history, const Scenario& scenario, const std::stop_token& stop = {});

/// The run's own settings, each time with one option changed, likeliest to help first.
std::vector<AllocatorSettings> settingsWorthTrying(const AllocatorSettings& own);

/// What replays say about the failure, or the retries, that a history ends in.
struct SettingAdvice {
    bool reproduced = false;  ///< By the run's own settings. Otherwise nothing else was tried.
    std::optional<Prediction> helps;
};

SettingAdvice findHelpfulSetting(const RequestHistory& history);

}  // namespace loaderscope
