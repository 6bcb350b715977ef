#include "core/findings/owners/memory_account.h"

#include "core/base/units.h"

#include <filesystem>
#include <fmt/format.h>
#include <numeric>

namespace loaderscope::inline findings {
namespace {

/// What blocks are called that have only a role.
std::string rootNameOf(MemoryRole role) {
    switch (role) {
    case MemoryRole::Batches: return "batches on their way";
    case MemoryRole::Parameters: return "made with the model";
    case MemoryRole::Gradients: return "made in backward passes";
    case MemoryRole::Optimizer: return "made by the optimizer";
    case MemoryRole::Activations: return "made in forward passes";
    case MemoryRole::Libraries: return "imported libraries";
    case MemoryRole::Allocator: return "free, kept by allocators";
    default: return "no owner found";
    }
}

std::string nameOfMainPlace(const Census& census, const Catalog& catalog, bool isOnlyOne) {
    if (census.taken.rank && (!isOnlyOne || *census.taken.rank > 0)) return fmt::format("Rank {}", *census.taken.rank);
    return isOnlyOne || census.process == catalog.mainProcess ? "Main process"
                                                              : fmt::format("Process {}", census.process);
}

}  // namespace

std::string keyOfOwner(MemoryRole role, const std::string& name) {
    return fmt::format("{} {}", jsonNameOf(role), name);
}

bool isBatchBlock(SpaceId space, bool hasBatch, const Catalog& catalog) {
    const event::SpaceDeclared* declared = catalog.space(space);
    return (hasBatch && !catalog.isSnapshot()) ||
           (declared && (declared->kind == SpaceKind::Shared || declared->kind == SpaceKind::Pinned));
}

std::string AccountOwner::title() const {
    const bool isMisleading =
        role == MemoryRole::Gradients || (role == MemoryRole::Activations && name.find(".grad_fn") == name.npos);
    return isMisleading && !name.starts_with(rootNameOf(role)) ? fmt::format("{}, {}", name, nameOf(role)) : name;
}

std::string AccountOwner::nameAfter(const AccountOwner& ancestor) const {
    const std::string rest = name.substr(std::min(ancestor.name.size(), name.size()));
    return rest.starts_with(", ") ? rest.substr(2) : rest;
}

StackId MemoryAccount::stackOf(const std::string& key) const {
    const auto found = byKey.find(key);
    std::optional<std::size_t> owner = found == byKey.end() ? std::nullopt : std::optional(narrowed(found->second));
    while (owner && owners[*owner].stack == StackId::None) owner = owners[*owner].parent;
    return owner ? owners[*owner].stack : StackId::None;
}

bool MemoryAccount::isWithin(std::size_t owner, std::size_t ancestor) const {
    std::optional<std::size_t> above = owner;
    while (above && *above > ancestor) above = owners[*above].parent;
    return above == ancestor;
}

std::size_t MemoryAccount::narrowed(std::size_t owner) const {
    while (!owners[owner].children.empty()) {
        const AccountOwner& largest = owners[owners[owner].children.front()];
        // What follows a comma is a remark on the name, and no part of it.
        const bool isRemark =
            largest.name.compare(std::min(owners[owner].name.size(), largest.name.size()), 1, ",") == 0;
        const bool isModel = owners[owner].children.size() > 1 &&
                             (largest.role == MemoryRole::Parameters || largest.role == MemoryRole::Gradients);
        if (isRemark || isModel || largest.bytes() < owners[owner].bytes() - owners[owner].bytes() / 200) break;
        owner = owners[owner].children.front();
    }
    return owner;
}

std::vector<std::pair<const AccountOwner*, std::uint64_t>> MemoryAccount::largestOn(SpaceId gpu,
                                                                                    std::size_t most) const {
    std::vector<std::pair<const AccountOwner*, std::uint64_t>> largest;
    const auto place = static_cast<std::size_t>(std::ranges::find(places, gpu, &AccountPlace::gpu) - places.begin());
    for (const std::size_t root : place < places.size() ? roots : std::vector<std::size_t>()) {
        const std::uint64_t bytes = gpu == SpaceId::None ? owners[root].hostBytes : owners[root].byPlace[place];
        if (bytes > 0) largest.emplace_back(&owners[narrowed(root)], bytes);
    }
    std::ranges::stable_sort(largest, std::greater(), [](const auto& entry) { return entry.second; });
    largest.resize(std::min(largest.size(), most));
    return largest;
}

std::size_t AccountBuilder::placeNamed(const std::string& name, const std::string& shortName) {
    account_.places.push_back({name, shortName});
    return account_.places.size() - 1;
}

std::size_t AccountBuilder::ownerNamed(std::optional<std::size_t> parent, MemoryRole role, const std::string& name) {
    const auto [entry, isNew] = account_.byKey.try_emplace(keyOfOwner(role, name), account_.owners.size());
    if (isNew) account_.owners.push_back({.key = entry->first, .name = name, .role = role, .parent = parent});
    return entry->second;
}

// NOLINTNEXTLINE(misc-no-recursion): a census's depth is limited
std::size_t AccountBuilder::ownerOf(const Census& census, std::uint32_t number, MemoryRole role) {
    if (const auto known = ownersOfCensuses_.find({&census, number, role}); known != ownersOfCensuses_.end())
        return known->second;
    const MemoryOwner& counted = census.owner(number);
    const auto parent = counted.parent == 0 ? std::nullopt : std::optional(ownerOf(census, counted.parent, role));
    const std::size_t before = account_.owners.size();
    const std::size_t index = ownerNamed(parent, role, counted.name);
    if (AccountOwner& owner = account_.owners[index]; index == before) {
        std::tie(owner.remark, owner.stack, owner.isInferred, owner.isCopy) =
            std::tie(counted.remark, counted.stack, counted.isInferred, counted.isCopy);
    }
    return ownersOfCensuses_[{&census, number, role}] = index;
}

std::size_t AccountBuilder::ownerByLine(const BlockOwner& found, StackId stack) {
    const std::size_t before = account_.owners.size();
    const std::string rootName = rootNameOf(found.role);
    const std::size_t root = ownerNamed(std::nullopt, found.role, rootName);
    const bool isGuess = found.isInferred && found.role != MemoryRole::Unknown;
    account_.owners[root].isInferred |= isGuess && root == before;
    if (found.role == MemoryRole::Batches) return root;
    const StackFrame* site = catalog_.site(stack);
    const std::string part =
        found.role == MemoryRole::Libraries ? "their workspaces on the GPU"
        : !site                             ? "allocated with no stack"
        : site->file.empty()
            ? "allocated in " + site->function
            : fmt::format("allocated at {}:{}", std::filesystem::path(site->file).filename().native(), site->line);
    const std::size_t owner = ownerNamed(root, found.role, rootName + ", " + part);
    account_.owners[owner].isInferred |= isGuess;
    account_.owners[owner].stack = stack;
    return owner;
}

void AccountBuilder::addBytes(std::size_t owner, std::size_t place, std::uint64_t bytes) {
    std::vector<std::uint64_t>& own = account_.owners[owner].ownBytes;
    own.resize(std::max(own.size(), place + 1));
    own[place] += bytes;
}

void AccountBuilder::addHost(const Censuses& censuses) {
    account_.censuses = censuses;
    std::vector<std::size_t> mains;
    std::uint64_t workers = 0;
    std::uint64_t helpers = 0;
    for (const Census* census : censuses) {
        const std::string name = nameOfMainPlace(*census, catalog_, censuses.size() == 1);
        mains.push_back(placeNamed(name, censuses.size() == 1 ? "main" : "ranks"));
        workers += census->taken.workers;
        helpers += census->taken.helpers;
        account_.hostBytes += census->hostBytes;
        if (census->taken.limitBytes) account_.limitBytes = census->taken.limitBytes;
    }
    if (censuses.empty()) return;
    const std::size_t workersPlace = placeNamed(formatCount(workers, "worker"), "workers");
    const std::size_t helpersPlace = placeNamed(formatCount(helpers, "other process", "other processes"), "others");
    const std::size_t sharedPlace = placeNamed("Shared, pinned", "shared");
    for (std::size_t index = 0; index < censuses.size(); ++index) {
        const Census& census = *censuses[index];
        for (std::uint32_t number = 1; number <= census.taken.owners.size(); ++number) {
            const MemoryOwner& counted = census.owner(number);
            if (counted.bytes() == 0) continue;
            const std::size_t owner = ownerOf(census, number, counted.role);
            addBytes(owner, mains[index], counted.mainBytes);
            addBytes(owner, workersPlace, counted.workerBytes);
            addBytes(owner, helpersPlace, counted.helperBytes);
            addBytes(owner, sharedPlace, counted.sharedBytes);
        }
    }
}

void AccountBuilder::addNamedGpuBlocks(const Censuses& censuses) {
    const std::size_t place = placeNamed("GPUs", "GPUs");
    account_.places[place].gpu = SpaceId{std::numeric_limits<std::uint64_t>::max()};
    for (const Census* census : censuses) {
        for (std::uint32_t number = 1; number <= census->taken.owners.size(); ++number) {
            if (const MemoryOwner& counted = census->owner(number); counted.gpuBytes > 0)
                addBytes(ownerOf(*census, number, counted.role), place, counted.gpuBytes);
        }
    }
}

template <class Visit>
void AccountBuilder::visitOwners(std::span<const BlockState* const> blocks, const BlockOwners& owners,
                                 Visit visit) const {
    std::unordered_map<StackId, BlockOwners::Turn> turns;
    for (const BlockState* block : blocks) ++turns.try_emplace(block->allocated.stack, 0, 0).first->second.count;
    for (const BlockState* block : blocks) {
        BlockOwners::Turn& turn = turns[block->allocated.stack];
        visit(*block,
              owners.of(block->allocation.block, block->allocated.stack,
                        isBatchBlock(block->allocation.space, block->allocation.batch != BatchId::None, catalog_),
                        turn));
        ++turn.position;
    }
}

void AccountBuilder::addGpu(SpaceId space, std::uint64_t reservedBytes, std::span<const BlockState* const> blocks,
                            const BlockOwners& owners, std::optional<std::uint64_t> outsideBytes) {
    const event::SpaceDeclared& declared = *catalog_.space(space);
    const std::size_t place = placeNamed(declared.name, declared.name);
    account_.places[place].gpu = space;
    account_.places[place].capacityBytes = declared.capacityBytes;
    std::uint64_t heldBytes = 0;
    std::unordered_map<StackId, std::array<std::optional<std::size_t>, 2>> byLine;
    visitOwners(blocks, owners, [&](const BlockState& block, const BlockOwner& found) {
        std::optional<std::size_t> owner;
        if (found.census) {
            owner = ownerOf(*found.census, found.owner, found.role);
        } else {
            std::optional<std::size_t>& known = byLine[block.allocated.stack].at(found.isInferred ? 1 : 0);
            owner = known = known ? *known : ownerByLine(found, block.allocated.stack);
        }
        const event::Allocated& allocation = block.allocation;
        const std::uint64_t bytes =
            allocation.requestedBytes == 0 ? allocation.bytes : std::min(allocation.requestedBytes, allocation.bytes);
        addBytes(*owner, place, bytes);
        heldBytes += bytes;
        account_.holdings[allocation.block] = {*owner, found.isInferred};
    });
    const auto addPart = [&](MemoryRole role, const char* part, std::uint64_t bytes) {
        if (bytes == 0) return;
        const std::string root = rootNameOf(role);
        addBytes(ownerNamed(ownerNamed(std::nullopt, role, root), role, root + ", " + part), place, bytes);
    };
    addPart(MemoryRole::Allocator, "PyTorch's cache on the GPU", reservedBytes - std::min(reservedBytes, heldBytes));
    addPart(MemoryRole::Libraries, "CUDA's context, outside the allocator", outsideBytes.value_or(0));
}

void AccountBuilder::addHostBlocks(std::span<const BlockState* const> blocks, const BlockOwners& owners) {
    visitOwners(blocks, owners, [&](const BlockState& block, const BlockOwner& found) {
        if (found.census) {
            account_.holdings[block.allocation.block] = {ownerOf(*found.census, found.owner, found.role),
                                                         found.isInferred};
        } else if (found.role == MemoryRole::Libraries || found.role == MemoryRole::Batches) {
            account_.holdings[block.allocation.block] = {ownerNamed(std::nullopt, found.role, rootNameOf(found.role))};
        }
    });
}

MemoryAccount AccountBuilder::finish() && {
    std::vector<AccountOwner>& owners = account_.owners;
    const std::size_t places = account_.places.size();
    for (AccountOwner& owner : owners) {
        owner.ownBytes.resize(places);
        owner.byPlace = owner.ownBytes;
    }
    for (std::size_t index = owners.size(); index-- > 0;) {
        AccountOwner& owner = owners[index];
        for (std::size_t place = 0; place < places; ++place) {
            AccountPlace& where = account_.places[place];
            where.bytes += owner.ownBytes[place];
            where.byRole.at(static_cast<std::size_t>(owner.role)) += owner.ownBytes[place];
            (where.gpu == SpaceId::None ? owner.hostBytes : owner.gpuBytes) += owner.byPlace[place];
            if (owner.parent) owners[*owner.parent].byPlace[place] += owner.byPlace[place];
        }
        if (owner.bytes() > 0) (owner.parent ? owners[*owner.parent].children : account_.roots).push_back(index);
    }
    const auto sortLargestFirst = [&](std::vector<std::size_t>& indices) {
        std::ranges::sort(indices, [&](std::size_t left, std::size_t right) {
            return std::pair(owners[right].bytes(), left) < std::pair(owners[left].bytes(), right);
        });
    };
    for (AccountOwner& owner : owners) sortLargestFirst(owner.children);
    sortLargestFirst(account_.roots);
    return std::move(account_);
}

}  // namespace loaderscope::inline findings
