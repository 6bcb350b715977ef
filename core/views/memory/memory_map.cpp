#include "core/views/memory/memory_map.h"

#include "core/views/index/run_index.h"
#include "core/views/naming.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline views {
namespace {

/// Heap blocks further apart than this go on rows of their own.
constexpr std::uint64_t heapGapBytes = 256 * KiB;
constexpr double narrowestBlockPixels = 3;
constexpr std::size_t mostHighlightedApart = 256;

using Blocks = std::vector<const BlockState*>;

struct RowOfBlocks {
    MapRow row;
    Blocks blocks;
};

Blocks liveBlocksByAddress(const State& state, SpaceId space) {
    Blocks blocks;
    for (const auto& [id, block] : state.blocks) {
        if (block.live() && block.allocation.space == space) blocks.push_back(&block);
    }
    std::ranges::sort(blocks, {}, [](const BlockState* block) { return block->allocation.address; });
    return blocks;
}

std::string groupOf(const event::SegmentMapped& segment) {
    const std::string stream = streamName(segment.stream);
    return segment.privatePool == 0 ? stream : stream + ", " + poolName(segment.privatePool);
}

/// The segments of a pool and stream come in order of age, so a row stays put while others come and go below it.
std::vector<RowOfBlocks> groupIntoRows(const State& state, SpaceId space, const Blocks& blocks) {
    std::vector<const event::SegmentMapped*> segments;
    for (const auto& [id, segment] : state.segments) {
        if (segment.space == space) segments.push_back(&segment);
    }
    const auto laneOf = [](const event::SegmentMapped* segment) {
        return std::pair(segment->privatePool, segment->stream);
    };
    std::ranges::stable_sort(segments, {}, laneOf);
    const bool grouped = !segments.empty() && laneOf(segments.front()) != laneOf(segments.back());
    std::vector<RowOfBlocks> rows;
    // By address, since a block outlives the id of an expandable segment that joins another.
    std::map<std::uint64_t, std::size_t> rowAt;
    for (const event::SegmentMapped* segment : segments) {
        rowAt.emplace(segment->address, rows.size());
        rows.push_back({{.address = segment->address,
                         .bytes = segment->bytes,
                         .kind = fmt::format("{}{}{}segment", segment->pool, segment->pool.empty() ? "" : "-pool ",
                                             segment->expandable ? "expandable " : ""),
                         .group = grouped ? groupOf(*segment) : ""}});
    }
    for (const BlockState* block : blocks) {
        const event::Allocated& allocation = block->allocation;
        const auto above = rowAt.upper_bound(allocation.address);
        RowOfBlocks* below = above == rowAt.begin() ? nullptr : &rows[std::prev(above)->second];
        if (allocation.segment != SegmentId::None && below &&
            allocation.address - below->row.address < below->row.bytes) {
            below->blocks.push_back(block);
            continue;
        }
        if (rows.empty() || rows.back().row.isSegment ||
            allocation.address - rows.back().row.address > rows.back().row.bytes + heapGapBytes) {
            rows.push_back({{allocation.address, 0, false}});
        }
        MapRow& row = rows.back().row;
        row.bytes = std::max(row.bytes, allocation.address - row.address + allocation.bytes);
        rows.back().blocks.push_back(block);
    }
    return rows;
}

/// A whole program's heap lies in hundreds of stretches, which as rows would be too thin to see.
void packScatteredHeap(std::vector<RowOfBlocks>& rows, const Blocks& blocks) {
    constexpr std::size_t maxStretches = 40;
    constexpr std::uint64_t packedRows = 8;
    if (rows.size() <= maxStretches || rows.front().row.isSegment) return;
    std::uint64_t totalBytes = 0;
    std::uint64_t largestBytes = 0;
    for (const BlockState* block : blocks) {
        totalBytes += block->allocation.bytes;
        largestBytes = std::max(largestBytes, block->allocation.bytes);
    }
    const std::uint64_t rowBytes = std::max(largestBytes, totalBytes / packedRows);
    rows.clear();
    for (const BlockState* block : blocks) {
        if (rows.empty() || rows.back().row.bytes + block->allocation.bytes > rowBytes)
            rows.push_back(
                {{.address = block->allocation.address, .isSegment = false, .isPacked = true, .label = "heap"}});
        rows.back().row.bytes += block->allocation.bytes;
        rows.back().blocks.push_back(block);
    }
}

/// A recorded program's heap, whose addresses say nothing: a row for each role in each process.
std::vector<RowOfBlocks> groupByProcessAndRole(const RunIndex& run, const Blocks& blocks) {
    // The main process comes first, and workers in the order of their numbers.
    std::map<std::tuple<bool, std::size_t, std::string_view, MemoryRole>, RowOfBlocks> byKind;
    for (const BlockState* block : blocks) {
        const std::string& process = run.history().processNameOf(block->allocated.thread);
        RowOfBlocks& row = byKind[{process != "Main process", process.size(), process, run.owners().roleOf(*block)}];
        row.row.bytes += block->allocation.bytes;
        row.blocks.push_back(block);
    }
    std::vector<RowOfBlocks> rows;
    for (auto& [kind, row] : byKind) {
        row.row = {.address = row.blocks.front()->allocation.address,
                   .bytes = row.row.bytes,
                   .isSegment = false,
                   .group = std::string(std::get<2>(kind)),
                   .isPacked = true,
                   .label = std::string(nameOf(std::get<3>(kind)))};
        std::ranges::stable_sort(
            row.blocks, {}, [&](const BlockState* block) { return run.owners().ownerOf(block->allocation.block); });
        rows.push_back(std::move(row));
    }
    return rows;
}

void measureFreeSpace(MemoryMap& map, const RowOfBlocks& row) {
    std::uint64_t next = row.row.address;
    const auto freeUpTo = [&](std::uint64_t address) {
        const std::uint64_t gap = address - std::min(address, next);
        map.freeBytes += gap;
        map.largestFreeBytes = std::max(map.largestFreeBytes, gap);
    };
    for (const BlockState* block : row.blocks) {
        freeUpTo(block->allocation.address);
        next = block->allocation.address + block->allocation.bytes;
    }
    freeUpTo(row.row.address + row.row.bytes);
}

std::unordered_map<NodeId, const ObjectState*> tensorsByBlock(const State& state) {
    std::unordered_map<NodeId, const ObjectState*> tensors;
    for (const auto& [id, object] : state.objects) {
        if (object.creation.role != Role::Tensor) continue;
        for (const auto& [target, link] : object.links) tensors.emplace(target, &object);
    }
    return tensors;
}

std::vector<SiteUsage> usageBySite(const RunIndex& run, const Blocks& blocks) {
    std::map<std::uint32_t, SiteUsage> byNumber;
    constexpr std::uint32_t imports = std::numeric_limits<std::uint32_t>::max();
    std::unordered_map<StackId, std::uint32_t> numbers;
    for (const BlockState* block : blocks) {
        const StackId stack = block->allocated.stack;
        const auto [number, isNew] = numbers.try_emplace(stack);
        if (isNew) number->second = isOfImport(run.catalog(), stack) ? imports : run.history().siteNumber(stack);
        SiteUsage& site = byNumber[number->second];
        if (site.blocks++ == 0 || block->allocation.bytes > run.state().block(site.largestBlock)->allocation.bytes) {
            site.largestBlock = block->allocation.block;
        }
        site.bytes += block->allocation.bytes;
    }
    std::vector<SiteUsage> sites;
    for (auto& [number, site] : byNumber) {
        const BlockState& largest = *run.state().block(site.largestBlock);
        site.name = number == imports ? "all imports" : siteName(run.catalog(), largest.allocated.stack);
        if (run.hasOwners()) site.role = run.owners().colouring(run.owners().roleOf(largest));
        site.site = number;
        sites.push_back(std::move(site));
    }
    std::ranges::stable_sort(sites, std::greater(), &SiteUsage::bytes);
    return sites;
}

}  // namespace

MemoryMap queryMemoryMap(const RunIndex& run, SpaceId space, MapScale scale, const std::set<NodeId>& highlighted) {
    const State& state = run.state();
    const event::SpaceDeclared* declared = run.catalog().space(space);
    const Blocks blocks = liveBlocksByAddress(state, space);
    MemoryMap map{.space = declared ? *declared
                                    : event::SpaceDeclared{.space = space, .name = spaceName(run.catalog(), space)},
                  .usage = state.usage(space),
                  .sites = usageBySite(run, blocks)};
    if (const auto found = run.history().spaces().find(space); found != run.history().spaces().end()) {
        map.peakReservedBytes =
            static_cast<std::uint64_t>(found->second.reservedBytes.maxIn(0, found->second.changes.size()));
    }
    const bool hasOwners = run.hasOwners();
    const bool isByRole =
        !run.history().censuses().empty() && (map.space.kind == SpaceKind::Host || map.space.kind == SpaceKind::Shared);
    std::vector<RowOfBlocks> rows = isByRole ? groupByProcessAndRole(run, blocks) : groupIntoRows(state, space, blocks);
    if (!isByRole) packScatteredHeap(rows, blocks);
    for (const RowOfBlocks& row : rows) {
        map.longestRowBytes = std::max(map.longestRowBytes, row.row.bytes);
        if (row.row.isSegment) measureFreeSpace(map, row);
    }

    const auto tensors = tensorsByBlock(state);
    const auto markFor = [&](const BlockState& block, std::uint64_t offsetBytes) {
        const event::Allocated& allocation = block.allocation;
        MapMark mark{.offsetBytes = offsetBytes,
                     .spanBytes = allocation.bytes,
                     .block = allocation.block,
                     .site = run.history().siteNumber(block.allocated.stack),
                     .highlighted = highlighted.contains(allocation.block),
                     .freeDeferred = block.freeDeferred,
                     .address = allocation.address};
        if (const BatchLife* batch = run.history().batch(allocation.batch)) mark.batchNumber = batch->start.number;
        if (hasOwners) mark.role = run.owners().colouring(run.owners().roleOf(block));
        const AccountOwner* owner = run.owners().ownerOf(allocation.block);
        if (const auto tensor = tensors.find(allocation.block); tensor != tensors.end())
            mark.content = objectName(tensor->second->creation);
        else if (owner && !run.history().censuses().empty())
            mark.content = owner->title();
        else if (allocation.sample)
            mark.content = fmt::format("sample {}", *allocation.sample);
        else if (const StackFrame* site = run.catalog().site(block.allocated.stack);
                 site && map.space.kind == SpaceKind::Gpu)
            mark.content = site->file.empty() ? site->function : placeName(*site);
        return mark;
    };
    for (auto& [row, members] : rows) {
        const auto narrowestBytes =
            static_cast<std::uint64_t>(static_cast<double>(scale.fitEachRow ? row.bytes : map.longestRowBytes) *
                                       narrowestBlockPixels / std::max(scale.widthPixels, 1));
        for (const BlockState* block : members) {
            const event::Allocated& allocation = block->allocation;
            MapMark* fold = row.marks.empty() ? nullptr : &row.marks.back();
            const std::uint64_t offsetBytes = !row.isPacked ? allocation.address - row.address
                                              : fold        ? fold->offsetBytes + fold->spanBytes
                                                            : 0;
            const std::uint64_t foldedBytes = fold ? offsetBytes + allocation.bytes - fold->offsetBytes : 0;
            const bool isLit = highlighted.contains(allocation.block);
            // The thousands of blocks that imports have made are of interest only together.
            const bool isOfLibrary = fold && isByRole && fold->role == MemoryRole::Libraries;
            const bool staysApart = fold && (highlighted.size() > mostHighlightedApart ? fold->highlighted != isLit
                                                                                       : fold->highlighted || isLit);
            if (!fold || (foldedBytes > narrowestBytes && !isOfLibrary) || staysApart) {
                row.marks.push_back(markFor(*block, offsetBytes));
                continue;
            }
            fold->spanBytes = foldedBytes;
            ++fold->count;
            if (allocation.bytes > state.block(fold->block)->allocation.bytes) fold->block = allocation.block;
        }
        map.rows.push_back(std::move(row));
    }
    return map;
}

}  // namespace loaderscope::inline views
