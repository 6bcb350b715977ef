#pragma once

#include "core/base/ids.h"
#include "core/trace/state/state.h"

#include <array>
#include <cstdint>
#include <map>
#include <memory>

namespace loaderscope::inline findings {

struct PlacementScore {
    std::uint64_t allocations = 0;
    std::uint64_t placedAlike = 0;  ///< The first so many. After a miss the model has another layout, and is dropped.
};

/// Tests the allocator's model on a run: given the run's segment addresses, it should put each block where the run did.
class PlacementCheck {
public:
    PlacementCheck();
    ~PlacementCheck();

    /// `state` already includes the event.
    void apply(const Event& event, const State& state);
    PlacementScore score(SpaceId space) const;

private:
    class Model;

    /// No record says which release made it, so both rules for equal free blocks are tried.
    std::map<SpaceId, std::array<std::unique_ptr<Model>, 2>> models_;
};

}  // namespace loaderscope::inline findings
