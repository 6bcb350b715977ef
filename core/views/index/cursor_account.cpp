#include "core/views/index/cursor_account.h"

#include "core/findings/evidence/gpu_levels.h"
#include "core/views/index/history.h"

namespace loaderscope::inline views {
namespace {

/// The driver is asked only twice a second, while the allocator may grow at any time. So the middle one of the nearest
/// few readings stands.
std::optional<std::uint64_t> bytesOutsideAllocator(const SpaceHistory& space, std::int64_t timeNs) {
    constexpr std::ptrdiff_t readingsEachWay = 2;
    const auto& readings = space.processUsedBytes;
    if (readings.empty()) return std::nullopt;
    const std::ptrdiff_t next =
        std::ranges::upper_bound(readings, timeNs, {}, [](const auto& reading) { return reading.first; }) -
        readings.begin();
    std::vector<std::uint64_t> outside;
    for (std::ptrdiff_t index = std::max<std::ptrdiff_t>(next - 1 - readingsEachWay, 0);
         index < std::min(next + readingsEachWay, std::ssize(readings)); ++index) {
        const auto& [readNs, usedBytes] = readings[static_cast<std::size_t>(index)];
        const auto changes = static_cast<std::size_t>(
            std::ranges::upper_bound(space.changes, readNs, {}, &UsageCurve::Change::timeNs) - space.changes.begin());
        const auto reservedBytes = changes == 0 ? 0 : static_cast<std::uint64_t>(space.reservedBytes[changes - 1]);
        outside.push_back(usedBytes - std::min(usedBytes, reservedBytes));
    }
    std::ranges::sort(outside);
    return outside[(outside.size() - 1) / 2];
}

std::uint64_t uncachedBytesBeside(const event::SpaceDeclared& space, const Catalog& catalog, const State& state) {
    std::uint64_t bytes = 0;
    for (const auto& [id, other] : catalog.spaces) {
        if (other.isUncached && id != space.space && other.uuid == space.uuid) bytes += state.usage(id).reservedBytes;
    }
    return bytes;
}

}  // namespace

bool CursorAccount::isKnown(const History& history, const Catalog& catalog) {
    return !history.censuses().empty() ||
           (!catalog.isBuiltInLoader() && covers(catalog.source.evidence, Evidence::GpuMemory));
}

CursorAccount::CursorAccount(const History& history, const Catalog& runsCatalog, const State& state)
    : catalog(&runsCatalog), censusVersion(history.censuses().version()),
      blockOwners(history.censuses(), runsCatalog, state.now) {
    constexpr std::uint64_t leastCountedBytes = 4096;
    const Census* steady = history.censuses().firstSteady();
    hasVariables = steady && steady->taken.occasion != CensusOccasion::FromOutside;
    std::map<SpaceId, std::vector<const BlockState*>> onGpus;
    for (const auto& [id, space] : runsCatalog.spaces) {
        if (space.kind == SpaceKind::Gpu && state.usage(id).reservedBytes > 0) onGpus[id];
    }
    std::vector<const BlockState*> onHost;
    for (const auto& [id, block] : state.blocks) {
        if (!block.live()) continue;
        if (const auto gpu = onGpus.find(block.allocation.space); gpu != onGpus.end())
            gpu->second.push_back(&block);
        else if (block.allocation.bytes >= leastCountedBytes)
            onHost.push_back(&block);
    }
    AccountBuilder builder(runsCatalog);
    builder.addHost(history.censuses().standingAt(state.now));
    for (const auto& [id, blocks] : onGpus) {
        const event::SpaceDeclared& space = *runsCatalog.space(id);
        const auto past = history.spaces().find(id);
        std::optional<std::uint64_t> outside;
        const bool isBesideAllocator = space.isUncached && bytesReservedBeside(id, state, runsCatalog) > 0;
        if (past != history.spaces().end() && !isBesideAllocator)
            outside = bytesOutsideAllocator(past->second, state.now.timeNs);
        if (outside) *outside -= std::min(*outside, uncachedBytesBeside(space, runsCatalog, state));
        builder.addGpu(id, state.usage(id).reservedBytes, blocks, blockOwners, outside);
    }
    if (!history.censuses().empty()) builder.addHostBlocks(onHost, blockOwners);
    account = std::move(builder).finish();
}

const AccountOwner* CursorAccount::ownerOf(NodeId block) const {
    const auto holding = account.holdings.find(block);
    return holding == account.holdings.end() ? nullptr : &account.owners[holding->second.owner];
}

MemoryRole CursorAccount::roleOf(const BlockState& block) const {
    const AccountOwner* owner = ownerOf(block.allocation.block);
    return owner ? owner->role
                 : blockOwners.roleOf(
                       block.allocation.block, block.allocated.stack,
                       isBatchBlock(block.allocation.space, block.allocation.batch != BatchId::None, *catalog));
}

std::set<NodeId> CursorAccount::blocksOf(const std::string& ownerKey) const {
    std::set<NodeId> blocks;
    const auto owner = account.byKey.find(ownerKey);
    if (owner == account.byKey.end()) return blocks;
    for (const auto& [block, holding] : account.holdings) {
        if (account.isWithin(holding.owner, owner->second)) blocks.insert(block);
    }
    return blocks;
}

}  // namespace loaderscope::inline views
