#include "core/views/memory/owner_history.h"

#include "core/views/index/run_index.h"

#include <fmt/format.h>
#include <numeric>

namespace loaderscope::inline views {
namespace {

using RootKey = std::pair<MemoryRole, std::string>;
using BytesByRoot = std::map<RootKey, std::uint64_t>;

BytesByRoot bytesByRoot(const Census& census, bool isOfGpus) {
    BytesByRoot bytes;
    std::vector<const MemoryOwner*> roots;
    for (const MemoryOwner& owner : census.taken.owners) {
        const MemoryOwner* root = roots.emplace_back(owner.parent == 0 ? &owner : roots[owner.parent - 1]);
        if (const std::uint64_t own = isOfGpus ? owner.gpuBytes : owner.bytes(); own > 0)
            bytes[{root->role, root->name}] += own;
    }
    return bytes;
}

std::uint64_t highestOf(const OwnerHistory::Layer& layer) {
    return std::ranges::max(layer.bytes);
}

void foldSmallLayers(OwnerHistory& history) {
    constexpr std::size_t mostNamedLayers = 10;
    std::ranges::stable_sort(history.layers, std::greater(), highestOf);
    std::map<MemoryRole, OwnerHistory::Layer> rests;
    while (history.layers.size() > mostNamedLayers) {
        const OwnerHistory::Layer& small = history.layers.back();
        OwnerHistory::Layer& rest = rests[small.role];
        rest.role = small.role;
        rest.name = fmt::format("smaller owners: {}", nameOf(small.role));
        rest.bytes.resize(small.bytes.size());
        std::ranges::transform(rest.bytes, small.bytes, rest.bytes.begin(), std::plus());
        history.layers.pop_back();
    }
    for (auto& [role, rest] : rests) history.layers.push_back(std::move(rest));
    // Libraries come first in a run, and make a level floor. What allocators keep swings most.
    std::ranges::stable_sort(history.layers, {}, [](const OwnerHistory::Layer& layer) {
        return layer.role == MemoryRole::Libraries ? -1 : static_cast<int>(layer.role);
    });
}

}  // namespace

OwnerHistory queryOwnerHistory(const CensusLog& log, bool isOfGpus) {
    OwnerHistory history;
    std::map<std::uint32_t, BytesByRoot> standing;
    std::map<RootKey, std::vector<std::uint64_t>> series;
    for (const Census* census : log.all()) {
        if (!census->isBetweenSteps() || (isOfGpus && census->taken.occasion == CensusOccasion::FromOutside)) continue;
        standing[census->process] = bytesByRoot(*census, isOfGpus);
        history.moments.push_back(census->at);
        std::uint64_t totalBytes = 0;
        for (const auto& [process, roots] : standing) {
            for (const auto& [root, bytes] : roots) {
                series[root].resize(history.moments.size());
                series[root].back() += bytes;
                totalBytes += bytes;
            }
        }
        history.highestBytes = std::max(history.highestBytes, totalBytes);
    }
    for (auto& [root, bytes] : series) {
        bytes.resize(history.moments.size());
        const AccountOwner owner{.name = root.second, .role = root.first};
        history.layers.push_back({keyOfOwner(root.first, root.second), owner.title(), root.first, std::move(bytes)});
    }
    foldSmallLayers(history);
    return history;
}

MemoryPeaks queryPeaks(const RunIndex& run) {
    MemoryPeaks peaks;
    if (const Census* highest = run.history().censuses().peak()) peaks.onHost = highest->at.sequence;
    std::int64_t mostBytes = 0;
    for (const auto& [id, space] : run.history().spaces()) {
        const event::SpaceDeclared* declared = run.catalog().space(id);
        if (!declared || declared->kind != SpaceKind::Gpu || space.changes.empty()) continue;
        const std::int64_t bytes = space.allocatedBytes.maxIn(0, space.changes.size());
        if (bytes <= mostBytes) continue;
        mostBytes = bytes;
        peaks.onGpu = space.changes[space.allocatedBytes.findAtLeast(0, bytes)].sequence;
    }
    return peaks;
}

}  // namespace loaderscope::inline views
