#include "core/findings/owners/named_holders.h"

#include "core/base/units.h"

#include <fmt/format.h>
#include <ranges>

namespace loaderscope::inline findings {
namespace {

bool isOfVariable(MemoryRole role) {
    return role <= MemoryRole::Variables || role == MemoryRole::Files;
}

/// Whether the name only says which part of its parent is meant, as "[3]", ".grad_fn" and ", added since" do.
bool isPartOfHolder(std::string_view name, std::string_view parent) {
    const std::string_view rest = name.substr(std::min(parent.size(), name.size()));
    return rest.starts_with(',') || rest.starts_with(".grad_fn") || (rest.starts_with('[') && !rest.starts_with("['"));
}

/// From the root that weighs most, down for as long as one child has most of its parent's weight.
std::uint32_t narrowestOwner(const Census& census, std::vector<std::int64_t> weights) {
    const auto count = static_cast<std::uint32_t>(census.taken.owners.size());
    for (std::uint32_t number = count; number > 0; --number) weights[census.owner(number).parent] += weights[number];
    for (std::uint32_t chosen = 0;;) {
        std::uint32_t best = 0;
        for (std::uint32_t number = chosen + 1; number <= count; ++number) {
            const MemoryOwner& owner = census.owner(number);
            if (owner.parent == chosen && weights[number] > (best == 0 ? 0 : weights[best])) best = number;
        }
        const bool goesOn =
            best != 0 && (chosen == 0 || (3 * weights[best] >= 2 * weights[chosen] &&
                                          !isPartOfHolder(census.owner(best).name, census.owner(chosen).name)));
        if (!goesOn) return chosen;
        chosen = best;
    }
}

bool isUnder(const Census& census, std::uint32_t owner, std::uint32_t ancestor) {
    while (owner > ancestor) owner = census.owner(owner).parent;
    return owner == ancestor;
}

/// Absent unless it is a variable of the program's, for which the hook always has a remark.
std::optional<NamedHolder> holderAt(const Census& census, std::uint32_t number,
                                    const std::vector<std::int64_t>& weights) {
    if (number == 0 || !isOfVariable(census.owner(number).role)) return std::nullopt;
    std::uint32_t root = number;
    while (census.owner(root).parent != 0) root = census.owner(root).parent;
    if (census.owner(root).remark.empty()) return std::nullopt;
    NamedHolder holder{keyOfOwner(census.owner(number).role, census.owner(number).name), census.owner(number).name,
                       census.owner(number).remark, census.owner(number).name, census.at};
    holder.set.stack = census.stackOf(number);
    for (std::uint32_t below = number; below < weights.size(); ++below) {
        if (weights[below] > 0 && isUnder(census, below, number))
            holder.bytes += static_cast<std::uint64_t>(weights[below]);
    }
    return holder;
}

}  // namespace

void NamedHolder::blameIn(Finding& finding) const {
    finding.title += ", kept by " + name;
    finding.owner = key;
    finding.figures.insert(finding.figures.begin(), {"Kept by", example});
    if (set.stack != StackId::None) finding.sites.push_back({"Kept in", set});
}

std::optional<NamedHolder> holderOfBlocks(const Census& census, const std::function<bool(const HeldBlock&)>& isChosen) {
    std::vector<std::int64_t> counts(census.taken.owners.size() + 1);
    std::vector<HeldBlock> chosen;
    std::ranges::copy_if(census.taken.blocks, std::back_inserter(chosen), isChosen);
    for (const HeldBlock& held : chosen) ++counts[held.owner];
    const std::uint32_t number = narrowestOwner(census, counts);
    std::optional<NamedHolder> holder = holderAt(census, number, counts);
    for (const HeldBlock& held : holder ? chosen : std::vector<HeldBlock>()) {
        if (!isUnder(census, held.owner, number)) continue;
        holder->example = census.owner(held.owner).name;
        holder->block = held.block;
    }
    // A variable that holds the newest block, and no other, keeps nothing.
    return holder && holder->bytes > 1 ? holder : std::nullopt;
}

std::optional<NamedHolder> holderOfBlocks(const CensusLog& log, const std::function<bool(const HeldBlock&)>& isChosen) {
    constexpr int mostTried = 4;
    int tried = 0;
    const Censuses all = log.all();
    for (const Census* census : all | std::views::reverse) {
        if (!census->isBetweenSteps() || std::ranges::none_of(census->taken.blocks, isChosen)) continue;
        if (auto holder = holderOfBlocks(*census, isChosen); holder || ++tried == mostTried) return holder;
    }
    return std::nullopt;
}

std::optional<NamedHolder> fastestGrowing(const CensusLog& log) {
    const Census* first = log.firstSteady();
    const Census* last = nullptr;
    for (const Census* census : first ? log.all() : Censuses()) {
        if (census->process == first->process && census->taken.occasion == CensusOccasion::Delivery &&
            (!last || census->hostBytes >= last->hostBytes))
            last = census;
    }
    if (!last || last == first) return std::nullopt;
    std::map<std::pair<MemoryRole, std::string_view>, std::uint64_t> before;
    for (const MemoryOwner& owner : first->taken.owners) before[{owner.role, owner.name}] = owner.bytes();
    std::vector<std::int64_t> rises{0};
    for (const MemoryOwner& owner : last->taken.owners) {
        const bool counts = isOfVariable(owner.role) && !owner.isCopy;
        rises.push_back(counts ? static_cast<std::int64_t>(owner.bytes() - before[{owner.role, owner.name}]) : 0);
    }
    std::optional<NamedHolder> holder = holderAt(*last, narrowestOwner(*last, rises), rises);
    const std::uint64_t riseBytes = last->hostBytes - std::min(last->hostBytes, first->hostBytes);
    return holder && 3 * holder->bytes >= riseBytes ? holder : std::nullopt;
}

std::optional<NamedHolder> mostCopied(const CensusLog& log) {
    std::optional<NamedHolder> most;
    for (const Census* census : log.all()) {
        std::vector<std::int64_t> copied(census->taken.owners.size() + 1);
        std::uint32_t largest = 0;
        for (const MemoryOwner& owner : census->taken.owners) {
            if (!owner.isCopy || !isOfVariable(owner.role) || owner.parent == 0) continue;
            copied[owner.parent] = static_cast<std::int64_t>(owner.bytes());
            if (copied[owner.parent] > copied[largest]) largest = owner.parent;
        }
        if (const auto holder = holderAt(*census, largest, copied); holder && (!most || holder->bytes > most->bytes))
            most = holder;
    }
    return most;
}

void addLargestOwners(const MemoryAccount& account, SpaceId gpu, Finding& finding) {
    constexpr std::size_t mostListed = 6;
    const auto largest = account.largestOn(gpu, mostListed);
    for (const auto& [owner, bytes] : largest) {
        if (100 * bytes >= largest.front().second)
            finding.figures.push_back({owner->title() + (owner->isInferred ? " (inferred)" : ""), formatBytes(bytes)});
    }
}

void addLastAccount(const CensusLog& log, const Catalog& catalog, const Moment& now, Finding& finding) {
    if (log.empty()) return;
    AccountBuilder builder(catalog);
    builder.addHost(log.standingAt(now));
    const MemoryAccount account = std::move(builder).finish();
    const auto largest = account.largestOn(SpaceId::None, 1);
    if (largest.empty()) return;
    const std::int64_t agoNs = now.timeNs - account.censuses.front()->at.timeNs;
    finding.message += fmt::format(" When it was last counted, {} before, the program had {}, of which {} was in {}.",
                                   formatDuration(std::max<std::int64_t>(agoNs, 0)), formatBytes(account.hostBytes),
                                   formatBytes(largest.front().second), largest.front().first->title());
    finding.owner = largest.front().first->key;
    addLargestOwners(account, SpaceId::None, finding);
}

}  // namespace loaderscope::inline findings
