#pragma once

#include "core/trace/state/state.h"

namespace loaderscope::inline views {

class RunIndex;

/// Positions run from 0 to 1 in order of events, evenly spaced: the moments that matter are often microseconds apart.
struct LifeBar {
    NodeId node{};
    std::string name;
    std::string note;
    bool isBlock = false;
    double start = 0;
    double end = 1;
    std::optional<double> danglesFrom;
    std::vector<double> misuses;  ///< Frees after the first, and refused accesses.
};

struct NeighbourLives {
    std::vector<LifeBar> bars;
    double cursor = 0;
    std::size_t leftOut = 0;
};

/// The lives of a node, of what holds or freed it, and of what it holds.
NeighbourLives queryNeighbourLives(const RunIndex& run, NodeId centre);

}  // namespace loaderscope::inline views
