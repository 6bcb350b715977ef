#include "core/findings/owners/block_owners.h"

namespace loaderscope::inline findings {

BlockOwners::BlockOwners(const CensusLog& log, const Catalog& catalog, const Moment& moment) : catalog_(&catalog) {
    for (const Census* census : log.around(moment)) {
        for (const HeldBlock& held : census->taken.blocks) {
            const auto [entry, isNew] = seen_.try_emplace(held.block, census, held.owner);
            const bool hasName = census->owner(held.owner).role != MemoryRole::Unknown;
            if (hasName && entry->second.first->owner(entry->second.second).role == MemoryRole::Unknown)
                entry->second = {census, held.owner};
            if (!hasName || held.stack == StackId::None) continue;
            std::vector<Sighting>& sightings = sightings_[held.stack];
            if (sightings.empty() || sightings.back().census != census) sightings.push_back({census});
            sightings.back().owners.push_back(held.owner);
        }
    }
}

BlockOwner BlockOwners::of(NodeId block, StackId stack, bool isOfBatch, Turn turn) const {
    BlockOwner found;
    if (const auto known = seen_.find(block); known != seen_.end()) {
        found = {.census = known->second.first, .owner = known->second.second, .isInferred = false};
    } else if (const auto alike = sightings_.find(stack); alike != sightings_.end()) {
        // A model's layers share their stacks, and are told apart by their order.
        const auto fit = [&](const Sighting& sighting) { return std::min(sighting.owners.size(), turn.count); };
        const Sighting& best = *std::ranges::max_element(alike->second, {}, fit);
        found = {.census = best.census, .owner = best.owners[std::min(turn.position, best.owners.size() - 1)]};
    }
    if (found.census) {
        found.role = found.census->owner(found.owner).role;
        if (isOfBatch && (found.role == MemoryRole::Variables || found.role == MemoryRole::Activations))
            found.role = MemoryRole::Batches;
        return found;
    }
    if (isOfBatch) return {.role = MemoryRole::Batches, .isInferred = false};
    const auto [role, isNew] = inferredRoles_.try_emplace(stack);
    if (isNew) role->second = inferRole(*catalog_, stack);
    return {role->second};
}

}  // namespace loaderscope::inline findings
