#include "core/views/memory/lifetimes.h"

#include "core/views/index/run_index.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace loaderscope::inline views {
namespace {

/// Maps the addresses that blocks cover onto a line with no gaps.
class PackedAddresses {
public:
    PackedAddresses(const SpaceIndex& space, const std::vector<std::size_t>& spans) {
        // An allocator comes back to the same few addresses, so there is far less to sort than there are blocks.
        for (const std::size_t span : spans) {
            std::uint64_t& mostBytes = offsetAt_[space.blocks[span].address];
            mostBytes = std::max(mostBytes, space.blocks[span].bytes);
        }
        std::vector<std::pair<std::uint64_t, std::uint64_t>> extents(offsetAt_.begin(), offsetAt_.end());
        std::ranges::sort(extents);
        std::uint64_t coveredUpTo = 0;
        for (const auto& [address, bytes] : extents) {
            coveredUpTo = std::max(coveredUpTo, address);
            offsetAt_[address] = totalBytes_ - (coveredUpTo - address);
            const std::uint64_t end = std::max(coveredUpTo, address + bytes);
            totalBytes_ += end - std::exchange(coveredUpTo, end);
        }
    }

    std::uint64_t totalBytes() const { return totalBytes_; }
    std::uint64_t offsetOf(std::uint64_t address) const { return offsetAt_.at(address); }

private:
    std::unordered_map<std::uint64_t, std::uint64_t> offsetAt_;
    std::uint64_t totalBytes_ = 0;
};

std::uint64_t cellOf(const LifetimeBox& box) {
    std::uint64_t cell = 0;
    for (const float edge : {box.left * 300, box.right * 300, box.bottom * 80, box.top * 80})
        cell = cell << 16U | static_cast<std::uint16_t>(edge);
    return cell;
}

}  // namespace

LifetimeChart queryLifetimes(const RunIndex& run, SpaceId id, TimeRange range, const std::set<NodeId>& highlighted) {
    const RangeIndex& indexed = run.range();
    if (!run.hasIndexed(range.startNs, range.endNs())) {
        const std::int64_t startNs = std::max(range.startNs, indexed.firstNs());
        const std::int64_t endNs = std::min(range.endNs(), indexed.lastNs());
        if (endNs <= startNs) return {.range = range};
        range = {startNs, endNs - startNs};
    }
    LifetimeChart chart{.range = range, .cursor = range.fractionAt(run.state().now.timeNs)};
    const auto found = indexed.spaces().find(id);
    if (found == indexed.spaces().end()) return chart;
    const SpaceIndex& space = found->second;

    std::vector<std::size_t> visible;
    for (std::size_t span = space.blockEndsNs.findAtLeast(0, range.startNs);
         span < space.blocks.size() && space.blocks[span].startNs <= range.endNs();
         span = space.blockEndsNs.findAtLeast(span + 1, range.startNs)) {
        visible.push_back(span);
    }
    const PackedAddresses addresses(space, visible);
    chart.heightBytes = addresses.totalBytes();

    const auto across = [&](std::int64_t timeNs) {
        return static_cast<float>(std::clamp(range.fractionAt(timeNs), 0.0, 1.0));
    };
    const auto up = [&](std::uint64_t offset) {
        return std::min(1.0F,
                        static_cast<float>(offset) / static_cast<float>(std::max<std::uint64_t>(chart.heightBytes, 1)));
    };
    const std::int64_t headNs = indexed.lastNs();
    std::unordered_set<std::uint64_t> drawn;
    for (const std::size_t span : visible) {
        const BlockSpan& block = space.blocks[span];
        const std::int64_t endNs = std::min(space.blockEndsNs[span], headNs);
        const std::uint64_t offset = addresses.offsetOf(block.address);
        const bool outlivesRun = space.blockEndsNs[span] == neverNs && run.trace().complete();
        LifetimeBox box{across(block.startNs),
                        outlivesRun ? 1 : across(endNs),
                        up(offset),
                        up(offset + block.bytes),
                        block.block,
                        block.bytes,
                        endNs - block.startNs};
        box.highlighted = highlighted.contains(block.block);
        if (!drawn.insert(cellOf(box)).second && !box.highlighted) continue;
        box.site = run.history().siteNumber(block.stack);
        chart.boxes.push_back(box);
    }
    return chart;
}

LifetimeChart LifetimeCache::query(const RunIndex& run, SpaceId space, TimeRange range,
                                   const std::set<NodeId>& highlighted) {
    Question question{space, range.startNs, range.spanNs, run.rangeExtent(), highlighted};
    if (question != question_) chart_ = queryLifetimes(run, space, range, highlighted);
    question_ = std::move(question);
    chart_.cursor = chart_.range.fractionAt(run.state().now.timeNs);
    return chart_;
}

}  // namespace loaderscope::inline views
