#include "core/datasets/check/notes/uneven_shards.h"

#include "core/base/units.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace loaderscope::inline datasets {

std::optional<CheckNote> noteUnevenShards(std::vector<ShardExtent> shards, const std::vector<Error>& problems) {
    constexpr std::uint64_t unevenRatio = 3;
    constexpr std::uint64_t leastDifference = 8;
    std::set<std::string> damaged;
    for (const Error& problem : problems) damaged.insert(problem.file);
    std::erase_if(shards, [&](const ShardExtent& shard) { return damaged.contains(shard.file); });
    if (shards.size() < 2) return std::nullopt;

    const auto isSmaller = [](const auto& left, const auto& right) { return left.samples < right.samples; };
    const ShardExtent& largest = *std::max_element(shards.begin(), shards.end(), isSmaller);
    const ShardExtent& smallest = *std::min_element(shards.begin(), shards.end() - 1, isSmaller);
    if (largest.samples < std::max(unevenRatio * smallest.samples, smallest.samples + leastDifference))
        return std::nullopt;
    const auto nameOf = [](const ShardExtent& shard) { return std::filesystem::path(shard.file).filename().string(); };
    return CheckNote{
        .kind = "uneven-shards",
        .message = fmt::format("the shards are very uneven: {} has {}, and {} only {}", nameOf(largest),
                               formatCount(largest.samples, "sample"), nameOf(smallest), formatCount(smallest.samples)),
        .fix = "write shards of equal size, so that ranks and workers that take whole ones finish together",
        .file = largest.file};
}

}  // namespace loaderscope::inline datasets
