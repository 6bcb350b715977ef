#include "core/analysis/lifetimes.h"

#include "core/analysis/run_index.h"

#include <algorithm>
#include <unordered_set>

namespace loaderscope {
namespace {

/// Maps the addresses that blocks cover onto a line with no gaps.
class PackedAddresses {
public:
    PackedAddresses(const SpaceHistory& space, std::vector<std::size_t> spans) {
        std::ranges::sort(spans, {}, [&](std::size_t span) { return space.blocks[span].address; });
        std::uint64_t coveredUpTo = 0;
        for (const std::size_t span : spans) {
            const BlockSpan& block = space.blocks[span];
            if (stretches_.empty() || block.address > coveredUpTo) {
                stretches_.push_back({block.address, totalBytes_});
                coveredUpTo = block.address;
            }
            const std::uint64_t end = std::max(coveredUpTo, block.address + block.bytes);
            totalBytes_ += end - std::exchange(coveredUpTo, end);
        }
    }

    std::uint64_t totalBytes() const { return totalBytes_; }

    std::uint64_t offsetOf(std::uint64_t address) const {
        const Stretch& stretch = std::ranges::upper_bound(stretches_, address, {}, &Stretch::address)[-1];
        return stretch.offset + (address - stretch.address);
    }

private:
    struct Stretch {
        std::uint64_t address;
        std::uint64_t offset;
    };
    std::vector<Stretch> stretches_;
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
    LifetimeChart chart{.range = range, .cursor = range.fractionAt(run.state().now.timeNs)};
    const auto found = run.history().spaces().find(id);
    if (found == run.history().spaces().end()) return chart;
    const SpaceHistory& space = found->second;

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
    std::unordered_set<std::uint64_t> drawn;
    for (const std::size_t span : visible) {
        const BlockSpan& block = space.blocks[span];
        const std::int64_t endNs = std::min(space.blockEndsNs[span], run.history().head().timeNs);
        const std::uint64_t offset = addresses.offsetOf(block.address);
        const LifetimeBox box{across(block.startNs),
                              across(endNs),
                              up(offset),
                              up(offset + block.bytes),
                              block.block,
                              block.bytes,
                              endNs - block.startNs,
                              run.history().siteNumber(block.stack),
                              highlighted.contains(block.block)};
        if (drawn.insert(cellOf(box)).second || box.highlighted) chart.boxes.push_back(box);
    }
    return chart;
}

}  // namespace loaderscope
