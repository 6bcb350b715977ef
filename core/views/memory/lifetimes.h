#pragma once

#include "core/trace/events/census_events.h"
#include "core/views/timeline.h"

#include <set>
#include <tuple>

namespace loaderscope::inline views {

/// A block's life. All four edges run from 0 to 1: time across, and address upwards with unused stretches left out.
struct LifetimeBox {
    float left = 0;
    float right = 0;
    float bottom = 0;
    float top = 0;
    NodeId block{};
    std::uint64_t bytes = 0;
    std::int64_t livedNs = 0;
    std::uint32_t site = 0;
    bool highlighted = false;
    std::optional<MemoryRole> role;  ///< See MapMark.
};

struct LifetimeChart {
    TimeRange range;  ///< In a long run, no more than what is indexed in detail.
    double cursor = 0;
    std::uint64_t heightBytes = 0;
    /// Where the blocks are of several processes: the name of each, after its lower edge.
    std::vector<std::pair<float, std::string>> processes;
    std::vector<LifetimeBox> boxes;  ///< Blocks that would cover the same few pixels are drawn once.
};

/// What imports have made is left out. `isLarge` asks for the detail that a whole workspace has room for.
LifetimeChart queryLifetimes(const RunIndex& run, SpaceId space, TimeRange range, const std::set<NodeId>& highlighted,
                             bool isLarge = false);

/// Saves the query while only the cursor moves.
class LifetimeCache {
public:
    LifetimeChart query(const RunIndex& run, SpaceId space, TimeRange range, const std::set<NodeId>& highlighted,
                        bool isLarge);

private:
    using Question =
        std::tuple<SpaceId, std::int64_t, std::int64_t, std::pair<Sequence, Sequence>, std::set<NodeId>, bool>;
    Question question_;
    LifetimeChart chart_;
};

}  // namespace loaderscope::inline views
