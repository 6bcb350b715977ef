#pragma once

#include "core/findings/predict/replay.h"
#include "core/findings/predict/request_log.h"
#include "core/trace/events/verdict.h"
#include "core/trace/state/state.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace loaderscope::inline findings {

/// The live blocks of one line.
struct LineHolding {
    Moment allocated;  ///< Of `largest`.
    NodeId largest{};
    std::uint64_t largestBytes = 0;
    std::uint64_t bytes = 0;  ///< Its own, or for a line that pins segments, the free bytes in them.
};

/// A GPU at a moment when its driver has refused a request.
struct GpuShortage {
    /// Free memory in segments that cannot be given back covers the request, and is a large part of what is reserved.
    bool isFragmented() const;
    /// What the replays found, as a sentence, and as a fix that is empty unless a setting helps.
    std::string adviceSentence() const;
    std::string adviceFix() const;

    static constexpr double minFragmentedShare = 0.2;

    SpaceId space{};
    Moment at;
    bool failed = false;  ///< Else the allocator is about to retry.
    std::uint64_t retries = 0;
    std::uint64_t requestedBytes = 0;
    std::uint64_t reservedBytes = 0;
    std::uint64_t trappedBytes = 0;  ///< Free, in the default pool's segments that hold a block.
    std::uint64_t largestFreeBytes = 0;
    std::vector<LineHolding> holders;  ///< The largest few, like the pinners.
    std::vector<LineHolding> pinners;
    std::optional<SettingAdvice> advice;  ///< Absent where no replay was made.
};

/// The requests to each GPU, and the moments at which it runs short.
class GpuPressure {
public:
    /// The others already include the event.
    void apply(const Event& event, const State& state, const Catalog& catalog);

    const RequestLog& requests() const { return requests_; }
    /// Null unless the newest event is a failure or a late retry. In a storm of them, only some are looked into.
    const GpuShortage* shortage() const { return shortage_ ? &*shortage_ : nullptr; }
    std::uint64_t lookedInto() const { return lookedInto_; }
    std::uint64_t passedOver() const { return passedOver_; }

    static constexpr std::uint64_t minRetries = 3;

private:
    struct Gpu {
        std::uint64_t shortages = 0;
        Sequence lastLookedInto = 0;
        std::uint64_t replays = 0;
        std::size_t lastReplayed = 0;
    };

    void lookInto(GpuShortage shortage, const State& state, const Catalog& catalog);

    /// About 200 MB of them.
    RequestLog requests_{6'000'000};
    std::map<SpaceId, Gpu> gpus_;
    std::optional<GpuShortage> shortage_;
    std::uint64_t lookedInto_ = 0;
    std::uint64_t passedOver_ = 0;
};

}  // namespace loaderscope::inline findings
