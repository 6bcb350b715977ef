#include "core/findings/evidence/repeats.h"

#include "core/findings/evidence/statistics.h"

#include <algorithm>
#include <set>

namespace loaderscope::inline findings {
namespace {

constexpr std::size_t minDistinctToCompare = 20;

/// Up to its 20th distinct sample; empty if it has fewer.
std::vector<std::uint64_t> openingOf(const SamplerRun& source, Repeats::Identify identify) {
    constexpr std::size_t maxOpening = 1000;
    std::vector<std::uint64_t> opening;
    std::set<std::uint64_t> seen;
    for (const LedgerEntry* entry : source.entries) {
        seen.insert(opening.emplace_back(identify(*entry)));
        if (seen.size() == minDistinctToCompare) return opening;
        if (opening.size() == maxOpening) break;
    }
    return {};
}

}  // namespace

Repeats::Repeats(std::span<const SamplerRun> sources, Identify identify) {
    std::vector<Copy> all;
    std::set<std::vector<std::uint64_t>> openings;
    for (std::uint32_t source = 0; source < sources.size(); ++source) {
        for (const LedgerEntry* entry : sources[source].entries) all.push_back({identify(*entry), source, entry});
        std::vector<std::uint64_t> opening = openingOf(sources[source], identify);
        anyInStep |= !opening.empty() && !openings.insert(std::move(opening)).second;
    }
    total = all.size();
    std::ranges::stable_sort(all, {}, &Copy::identity);

    std::vector<std::uint64_t> distinctIn(sources.size());
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> inCommon;
    for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
        ++distinct;
        ++distinctIn[all[first].source];
        for (end = first + 1; end < all.size() && all[end].identity == all[first].identity; ++end) {
            const bool isInSameSource = all[end].source == all[end - 1].source;
            ++(isInSameSource ? withinSources : betweenSources);
            if (isInSameSource) continue;
            ++distinctIn[all[end].source];
            ++inCommon[{all[end - 1].source, all[end].source}];
        }
        mostCopies = std::max<std::uint64_t>(mostCopies, end - first);
        if (end - first > 1) copies.insert(copies.end(), all.data() + first, all.data() + end);
    }
    for (const auto& [pair, count] : inCommon) {
        const std::uint64_t smaller = std::min(distinctIn[pair.first], distinctIn[pair.second]);
        if (smaller >= minDistinctToCompare) largestOverlap = std::max(largestOverlap, shareOf(count, smaller));
    }
}

}  // namespace loaderscope::inline findings
