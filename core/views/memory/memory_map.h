#pragma once

#include "core/trace/events/census_events.h"
#include "core/trace/state/state.h"

#include <set>

namespace loaderscope::inline views {

class RunIndex;

/// A block, or neighbours that are too small to tell apart.
struct MapMark {
    std::uint64_t offsetBytes = 0;
    std::uint64_t spanBytes = 0;
    NodeId block{};  ///< The largest of a fold.
    std::uint32_t count = 1;
    std::uint32_t site = 0;  ///< See History::siteNumber().
    std::optional<std::uint64_t> batchNumber;
    std::string content;  ///< "image", "sample 241", its owner, the line that allocated a GPU's block, or empty.
    bool highlighted = false;
    bool freeDeferred = false;
    std::uint64_t address = 0;
    std::optional<MemoryRole> role;  ///< Where the run has owners, this gives its colour in the place of `site`.
};

struct MapRow {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    bool isSegment = true;  ///< Else a stretch of a heap whose own segments are not seen.
    std::vector<MapMark> marks;
    std::string kind;       ///< "large expandable segment"
    std::string group;      ///< "Stream 7, private pool (0, 1)" or "Worker 1"; empty where all rows have the same.
    bool isPacked = false;  ///< Its blocks follow one another in the order of their addresses, with the gaps closed.
    std::string label;      ///< Of a packed row: what its blocks are for.
};

struct SiteUsage {
    std::string name;
    std::uint32_t site = 0;
    std::uint64_t bytes = 0;
    std::uint64_t blocks = 0;
    NodeId largestBlock{};
    std::optional<MemoryRole> role;  ///< Of that block.
};

struct MemoryMap {
    event::SpaceDeclared space;
    SpaceUsage usage;
    std::uint64_t peakReservedBytes = 0;  ///< Over the whole run.
    std::uint64_t freeBytes = 0;          ///< Inside segments.
    std::uint64_t largestFreeBytes = 0;
    std::uint64_t longestRowBytes = 0;
    std::vector<MapRow> rows;
    std::vector<SiteUsage> sites;  ///< Largest first.
};

struct MapScale {
    int widthPixels = 800;
    bool fitEachRow = false;  ///< Else all rows share the longest one's scale.
    bool operator==(const MapScale&) const = default;
};

/// One space at the cursor. Highlighted blocks are not folded, unless they are very many.
MemoryMap queryMemoryMap(const RunIndex& run, SpaceId space, MapScale scale, const std::set<NodeId>& highlighted);

}  // namespace loaderscope::inline views
