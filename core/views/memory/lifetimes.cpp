#include "core/views/memory/lifetimes.h"

#include "core/views/index/run_index.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace loaderscope::inline views {
namespace {

/// Processes use the same addresses, so each one's are raised above those of the one before.
constexpr unsigned addressBitsOfProcess = 48;

struct VisibleBlock {
    std::size_t span = 0;
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
};

/// Adds the names of their processes to `processes`.
std::vector<VisibleBlock> blocksIn(const RunIndex& run, const SpaceIndex& space, TimeRange range, bool isByProcess,
                                   std::vector<std::string_view>& processes) {
    std::vector<VisibleBlock> visible;
    std::unordered_map<StackId, bool> areOfImport;
    std::unordered_map<std::uint32_t, std::uint64_t> raises;
    for (std::size_t span = space.blockEndsNs.findAtLeast(0, range.startNs);
         span < space.blocks.size() && space.blocks[span].startNs <= range.endNs();
         span = space.blockEndsNs.findAtLeast(span + 1, range.startNs)) {
        const BlockSpan& block = space.blocks[span];
        if (!isByProcess) {
            visible.push_back({span, block.address, block.bytes});
            continue;
        }
        const auto [import, isNewStack] = areOfImport.try_emplace(block.stack);
        if (isNewStack) import->second = isOfImport(run.catalog(), block.stack);
        if (import->second) continue;
        const auto [raise, isNewThread] = raises.try_emplace(block.thread);
        if (isNewThread) {
            const std::string_view name = run.history().processNameOf(block.thread);
            const auto known = std::ranges::find(processes, name);
            raise->second = static_cast<std::uint64_t>(known - processes.begin()) << addressBitsOfProcess;
            if (known == processes.end()) processes.push_back(name);
        }
        visible.push_back({span, raise->second + block.address, block.bytes});
    }
    return visible;
}

/// Maps the addresses that blocks cover onto a line with no gaps.
class PackedAddresses {
public:
    explicit PackedAddresses(const std::vector<VisibleBlock>& blocks) {
        // An allocator comes back to the same few addresses, so there is far less to sort than there are blocks.
        for (const VisibleBlock& block : blocks) {
            std::uint64_t& mostBytes = offsetAt_[block.address];
            mostBytes = std::max(mostBytes, block.bytes);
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

std::uint64_t cellOf(const LifetimeBox& box, bool isLarge) {
    const float columns = isLarge ? 500 : 300;
    const float rows = isLarge ? 400 : 80;
    std::uint64_t cell = 0;
    for (const float edge : {box.left * columns, box.right * columns, box.bottom * rows, box.top * rows})
        cell = cell << 16U | static_cast<std::uint16_t>(edge);
    return cell;
}

}  // namespace

LifetimeChart queryLifetimes(const RunIndex& run, SpaceId id, TimeRange range, const std::set<NodeId>& highlighted,
                             bool isLarge) {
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

    const event::SpaceDeclared* declared = run.catalog().space(id);
    const bool isByProcess =
        run.catalog().measured(Evidence::Processes) && declared && declared->kind != SpaceKind::Gpu;
    std::vector<std::string_view> processes;
    const std::vector<VisibleBlock> visible = blocksIn(run, space, range, isByProcess, processes);
    const PackedAddresses addresses(visible);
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
    for (const std::string_view name : processes.size() > 1 ? processes : std::vector<std::string_view>())
        chart.processes.emplace_back(1.0F, name);
    const bool hasOwners = run.hasOwners();
    for (const auto& [span, address, bytes] : visible) {
        const BlockSpan& block = space.blocks[span];
        const std::int64_t endNs = std::min(space.blockEndsNs[span], headNs);
        const std::uint64_t offset = addresses.offsetOf(address);
        if (const std::size_t process = address >> addressBitsOfProcess; process < chart.processes.size())
            chart.processes[process].first = std::min(chart.processes[process].first, up(offset));
        const bool outlivesRun = space.blockEndsNs[span] == neverNs && run.trace().complete();
        LifetimeBox box{across(block.startNs),
                        outlivesRun ? 1 : across(endNs),
                        up(offset),
                        up(offset + block.bytes),
                        block.block,
                        block.bytes,
                        endNs - block.startNs};
        box.highlighted = highlighted.contains(block.block);
        if (!drawn.insert(cellOf(box, isLarge)).second && !box.highlighted) continue;
        box.site = run.history().siteNumber(block.stack);
        if (hasOwners)
            box.role = run.owners().colouring(run.owners().blockOwners.roleOf(
                block.block, block.stack, isBatchBlock(id, block.isOfBatch, run.catalog())));
        chart.boxes.push_back(box);
    }
    return chart;
}

LifetimeChart LifetimeCache::query(const RunIndex& run, SpaceId space, TimeRange range,
                                   const std::set<NodeId>& highlighted, bool isLarge) {
    Question question{space, range.startNs, range.spanNs, run.rangeExtent(), highlighted, isLarge};
    if (question != question_) chart_ = queryLifetimes(run, space, range, highlighted, isLarge);
    question_ = std::move(question);
    chart_.cursor = chart_.range.fractionAt(run.state().now.timeNs);
    return chart_;
}

}  // namespace loaderscope::inline views
