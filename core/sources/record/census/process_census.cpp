#include "core/sources/record/census/process_census.h"

#include <cstring>
#include <set>

namespace loaderscope::inline sources {
namespace {

void carryClaims(const ProcessCensus& before, ProcessCensus& census) {
    std::unordered_map<std::string, std::uint32_t> carried;
    for (std::uint32_t number = 1; number <= census.owners.size(); ++number) {
        if (census.owner(number).isCarried) carried.emplace(census.fullNameOf(number), number);
    }
    if (carried.empty()) return;
    std::vector<std::uint32_t> successors(before.owners.size() + 1);
    for (std::uint32_t number = 1; number <= before.owners.size(); ++number) {
        if (const auto found = carried.find(before.fullNameOf(number)); found != carried.end())
            successors[number] = found->second;
    }
    // The owner's own few blocks have been claimed afresh.
    std::set<std::uint64_t> fresh;
    for (const ProcessCensus::Claim& claim : census.claims) {
        if (claim.owner != 0 && census.owner(claim.owner).isCarried) fresh.insert(claim.address);
    }
    for (ProcessCensus::Claim claim : before.claims) {
        claim.owner = successors[claim.owner];
        if (claim.owner != 0 && !fresh.contains(claim.address)) census.claims.push_back(claim);
    }
}

}  // namespace

std::optional<ProcessCensus> ProcessCensus::of(logged::CensusEnded ended, std::string_view packedClaims,
                                               const BlockLookUp& blockAt, const ProcessCensus* before) {
    ProcessCensus census{std::move(ended.owners)};
    for (std::uint32_t index = 0; index < census.owners.size(); ++index) {
        if (census.owners[index].parent > index || census.owners[index].role > MemoryRole::Unknown) return std::nullopt;
    }
    census.claims.reserve(packedClaims.size() / sizeof(ls_claim));
    for (; packedClaims.size() >= sizeof(ls_claim); packedClaims.remove_prefix(sizeof(ls_claim))) {
        ls_claim packed{};
        std::memcpy(&packed, packedClaims.data(), sizeof packed);
        const bool isOwned = packed.kind == LS_CLAIM_BUFFER || packed.kind == LS_CLAIM_OBJECTS;
        if (packed.owner > census.owners.size() || isOwned != (packed.owner != 0)) return std::nullopt;
        const LiveBlock* block = packed.kind == LS_CLAIM_SMALL_BLOCKS ? nullptr : blockAt(packed.address);
        census.claims.push_back({packed, block ? block->id : NodeId::None});
        if (block && block->stack && packed.kind == LS_CLAIM_BUFFER)
            census.ownerOfStack.emplace(block->stack, packed.owner);
    }
    if (before) carryClaims(*before, census);
    return census;
}

std::string ProcessCensus::fullNameOf(std::uint32_t number) const {
    std::string name;
    for (; number != 0; number = owner(number).parent) name.insert(0, owner(number).name);
    return name;
}

}  // namespace loaderscope::inline sources
