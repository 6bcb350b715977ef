#include "core/findings/evidence/gpu_levels.h"

#include "core/findings/evidence/deliveries.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <algorithm>
#include <set>
#include <utility>

namespace loaderscope::inline findings {
namespace {

/// The first step makes the optimizer's state, and a loop that looks ahead has two batches before that step.
constexpr std::uint64_t firstDeliveryRead = 3;

/// Gradients and the optimizer's state may come several steps late, and so large a rise would hide a steady one.
std::optional<GrowthSeries::Growth> growthAfterStartUp(const GrowthSeries& levels, std::uint64_t leastReadings) {
    const auto whole = levels.growth(leastReadings);
    return whole ? whole : levels.growth(leastReadings, levels.readings() / 4);
}

}  // namespace

std::optional<NamedHolder> GpuGrowth::holder(const CensusLog& censuses) const {
    return holderOfBlocks(censuses,
                          [&](const HeldBlock& held) { return std::ranges::binary_search(stacks, held.stack); });
}

std::uint64_t bytesReservedBeside(SpaceId space, const State& state, const Catalog& catalog) {
    const std::string& uuid = catalog.space(space)->uuid;
    std::uint64_t bytes = 0;
    for (const auto& [id, other] : catalog.spaces) {
        if (id != space && !uuid.empty() && other.uuid == uuid) bytes += state.usage(id).reservedBytes;
    }
    return bytes;
}

void GpuLevels::apply(const Event& event, const State& state, const Catalog& catalog, const Deliveries& deliveries) {
    if (const auto* space = event.as<event::SpaceDeclared>(); space && space->kind == SpaceKind::Gpu)
        gpus_[space->space];
    if (deliveries.now()) ++deliveriesOfProcess_[event.stamp.process];
    if (gpus_.empty()) return;
    applyToBlocks(event, state, catalog);
    if (const auto* failure = event.as<event::OutOfMemory>(); failure && gpus_.contains(failure->space)) {
        Gpu& gpu = gpus_.at(failure->space);
        gpu.growthAtFailure = growthOver(gpu, GrowthSeries::windows);
        gpu.readingsAtFailure = gpu.levels.readings();
        // A few steps can rise by chance, as when each batch happens to be longer than the last.
        if (gpu.growthAtFailure && 10 * gpu.growthAtFailure->rise < state.usage(failure->space).allocatedBytes)
            gpu.growthAtFailure.reset();
    }
    if (!deliveries.now() && !deliveries.isReadingDue()) return;

    // Readings by time, from before the first loader, do not join up with those by batch.
    const bool startsAfresh = !std::exchange(byBatch_, catalog.measured(Evidence::Batches)) && byBatch_;
    for (auto& [space, gpu] : gpus_) {
        if (startsAfresh) {
            gpu.levels = gpu.unused = gpu.outside = {};
            for (auto& [name, line] : gpu.lines) line.levels = {};
        }
        // Another rank's delivery comes in the middle of this one's step.
        const auto own = deliveriesOfProcess_.find(gpu.process);
        if (own == deliveriesOfProcess_.end()) {
            if (deliveries.isReadingDue()) read(space, gpu, deliveries.step(), state, catalog);
        } else if (deliveries.now() && event.stamp.process == gpu.process && own->second >= firstDeliveryRead) {
            read(space, gpu, static_cast<double>(own->second), state, catalog);
        }
    }
}

std::pair<GpuLevels::Gpu*, GpuLevels::Line*> GpuLevels::placeOf(const BlockState* block, const Catalog& catalog) {
    const auto found = block ? gpus_.find(block->allocation.space) : gpus_.end();
    if (found == gpus_.end()) return {};
    Gpu& gpu = found->second;
    Line*& line = gpu.lineOfStack[block->allocated.stack];
    if (!line) line = &gpu.lines.try_emplace(lineOf(catalog, block->allocated.stack), Line{gpu.unused}).first->second;
    return {&gpu, line};
}

void GpuLevels::applyToBlocks(const Event& event, const State& state, const Catalog& catalog) {
    if (const auto* allocated = event.as<event::Allocated>()) {
        const auto [gpu, line] = placeOf(state.block(allocated->block), catalog);
        if (!gpu) return;
        line->bytes += allocated->bytes;
        // In a snapshot, every block of a step counts as its batch's.
        line->source = {0, allocated->block, state.now, allocated->batch != BatchId::None && !catalog.isSnapshot()};
        gpu->process = event.stamp.process;
        const SpaceUsage usage = state.usage(allocated->space);
        gpu->isAtPeak |= usage.allocatedBytes > gpu->peak.bytes;
        gpu->peak.bytes = std::max(gpu->peak.bytes, usage.allocatedBytes);
        gpu->peak.mostReservedBytes = std::max(gpu->peak.mostReservedBytes, usage.reservedBytes);
    } else if (const auto* freed = event.as<event::Freed>()) {
        const BlockState* block = state.block(freed->block);
        const auto [gpu, line] = placeOf(block && block->releases.size() == 1 ? block : nullptr, catalog);
        if (!gpu) return;
        if (std::exchange(gpu->isAtPeak, false)) gpu->peak.largest = largestLines(*gpu);
        line->bytes -= std::min(line->bytes, block->allocation.bytes);
        gpu->lowestBytes = std::min(gpu->lowestBytes, state.usage(block->allocation.space).allocatedBytes);
    } else if (const auto* assigned = event.as<event::BlockAssigned>()) {
        if (Line* line = placeOf(state.block(assigned->block), catalog).second) line->source.isOfBatches = true;
    }
}

void GpuLevels::read(SpaceId space, Gpu& gpu, double step, const State& state, const Catalog& catalog) {
    const SpaceUsage usage = state.usage(space);
    const std::uint64_t lowestBytes = std::min(std::exchange(gpu.lowestBytes, UINT64_MAX), usage.allocatedBytes);
    // The lowest level between two readings is the steadier, but the first is that of the whole start-up.
    if (gpu.lastRead.sequence != 0) {
        gpu.levels.add(lowestBytes, step);
        gpu.unused.add(0, step);
        for (auto& [name, line] : gpu.lines) line.levels.add(line.bytes, step);
    }
    if (const auto used = usage.deviceUsedBytes)
        gpu.outside.add(*used - std::min(*used, usage.reservedBytes + bytesReservedBeside(space, state, catalog)),
                        step);
    // A search for the largest batch that fits also rises until it fails, but then goes on.
    if (gpu.levels.readings() > gpu.readingsAtFailure + 1) gpu.growthAtFailure.reset();
    gpu.bytesRead = usage.allocatedBytes;
    gpu.lastRead = state.now;
}

std::uint64_t GpuLevels::readings() const {
    std::uint64_t most = 0;
    for (const auto& [space, gpu] : gpus_) most = std::max(most, gpu.levels.readings());
    return most;
}

std::uint64_t GpuLevels::readings(SpaceId space) const {
    const auto gpu = gpus_.find(space);
    return gpu == gpus_.end() ? 0 : gpu->second.levels.readings();
}

std::optional<GpuGrowth> GpuLevels::growthOver(const Gpu& gpu, std::uint64_t leastReadings) {
    const auto total = growthAfterStartUp(gpu.levels, leastReadings);
    if (!total || !total->reaches(minGrowthBytes)) return std::nullopt;
    GpuGrowth growth{*total, gpu.bytesRead, gpu.lastRead};
    std::set<const Line*> growing;
    for (const auto& [name, line] : gpu.lines) {
        const auto own = growthAfterStartUp(line.levels, leastReadings);
        if (!own) continue;
        if (!growth.source || own->rise > growth.source->riseBytes)
            growth.source.emplace(line.source).riseBytes = own->rise;
        // A list of losses grows too, but whoever keeps it is not to blame for the rest.
        if (10 * own->rise >= total->rise) growing.insert(&line);
    }
    for (const auto& [stack, line] : gpu.lineOfStack) {
        if (growing.contains(line)) growth.stacks.push_back(stack);
    }
    std::ranges::sort(growth.stacks);
    return growth;
}

std::optional<GpuGrowth> GpuLevels::growth(SpaceId space) const {
    const auto gpu = gpus_.find(space);
    if (gpu == gpus_.end()) return std::nullopt;
    std::optional<GpuGrowth> growth = growthOver(gpu->second, GrowthSeries::minReadings);
    return growth ? growth : gpu->second.growthAtFailure;
}

std::optional<GpuGrowth> GpuLevels::growthOutside(SpaceId space) const {
    const auto gpu = gpus_.find(space);
    const auto growth = gpu == gpus_.end() ? std::nullopt : gpu->second.outside.growth();
    if (!growth || !growth->reaches(minGrowthBytes)) return std::nullopt;
    return GpuGrowth{*growth, 0, gpu->second.lastRead};
}

std::vector<GpuPeak::Share> GpuLevels::largestLines(const Gpu& gpu) {
    constexpr std::size_t mostLines = 5;
    std::vector<GpuPeak::Share> shares;
    for (const auto& [name, line] : gpu.lines) {
        if (line.bytes > 0) shares.push_back({line.source.allocated.stack, line.bytes});
    }
    std::ranges::stable_sort(shares, std::greater(), &GpuPeak::Share::bytes);
    shares.resize(std::min(shares.size(), mostLines));
    return shares;
}

GpuPeak GpuLevels::peak(SpaceId space) const {
    const auto gpu = gpus_.find(space);
    if (gpu == gpus_.end()) return {};
    GpuPeak peak = gpu->second.peak;
    if (gpu->second.isAtPeak) peak.largest = largestLines(gpu->second);
    return peak;
}

}  // namespace loaderscope::inline findings
