#pragma once

#include "core/findings/owners/block_owners.h"
#include "core/trace/state/state.h"

#include <span>

namespace loaderscope::inline findings {

/// Some processes, the memory that processes share, or a GPU.
struct AccountPlace {
    std::string name;       ///< "Main process", "2 workers", "GPU 0"
    std::string shortName;  ///< "main", "workers", "GPU 0"
    SpaceId gpu{};
    std::optional<std::uint64_t> capacityBytes;
    std::uint64_t bytes = 0;
    BytesByRole byRole{};
};

struct AccountOwner {
    /// Its name, with its role where the name alone would mislead: "model, gradients".
    std::string title() const;
    /// What its name adds to that of an owner above it: ".features", "copied by workers".
    std::string nameAfter(const AccountOwner& ancestor) const;

    std::string key;  ///< The same for it in every account of a run.
    std::string name;
    std::string remark;
    MemoryRole role = MemoryRole::Unknown;
    StackId stack{};
    bool isInferred = false;
    bool isCopy = false;
    std::optional<std::size_t> parent;
    std::vector<std::size_t> children;    ///< Largest first.
    std::vector<std::uint64_t> ownBytes;  ///< By place.
    std::vector<std::uint64_t> byPlace;   ///< With its children's, like the next two.
    std::uint64_t hostBytes = 0;
    std::uint64_t gpuBytes = 0;

    std::uint64_t bytes() const { return hostBytes + gpuBytes; }
};

/// Who holds a run's memory at one moment. The owners of each place add up to it.
struct MemoryAccount {
    struct Holding {
        std::size_t owner = 0;
        bool isInferred = false;
    };

    /// Where the owner of that key, or the nearest above it that has a line, is set.
    StackId stackOf(const std::string& key) const;
    bool isWithin(std::size_t owner, std::size_t ancestor) const;
    /// The owner, or the one under it that has nearly all of its bytes: `optimizer.state` for `optimizer`.
    std::size_t narrowed(std::size_t owner) const;
    /// Narrowed roots with their bytes, the largest first: on that GPU or, with None, on the host.
    std::vector<std::pair<const AccountOwner*, std::uint64_t>> largestOn(SpaceId gpu, std::size_t most) const;

    std::vector<AccountPlace> places;
    std::vector<AccountOwner> owners;  ///< Each after its parent.
    std::vector<std::size_t> roots;    ///< Largest first.
    std::unordered_map<std::string, std::size_t> byKey;
    std::unordered_map<NodeId, Holding> holdings;  ///< Of the live blocks whose owner is known.

    Censuses censuses;  ///< That the host's figures come from.
    std::uint64_t hostBytes = 0;
    std::optional<std::uint64_t> limitBytes;
};

/// The host's figures are those of censuses. A GPU's are of its blocks, so they can be had for any moment.
class AccountBuilder {
public:
    explicit AccountBuilder(const Catalog& catalog) : catalog_(catalog) {}

    void addHost(const Censuses& censuses);
    /// In the place of addGpu(), where only the censuses are at hand: the blocks that they name, on all GPUs together.
    void addNamedGpuBlocks(const Censuses& censuses);
    /// `blocks` are its live ones, oldest first. `outsideBytes` is what its process uses besides its allocator.
    void addGpu(SpaceId space, std::uint64_t reservedBytes, std::span<const BlockState* const> blocks,
                const BlockOwners& owners, std::optional<std::uint64_t> outsideBytes = {});
    /// Only says which owner each belongs to.
    void addHostBlocks(std::span<const BlockState* const> blocks, const BlockOwners& owners);
    MemoryAccount finish() &&;

private:
    std::size_t placeNamed(const std::string& name, const std::string& shortName);
    std::size_t ownerNamed(std::optional<std::size_t> parent, MemoryRole role, const std::string& name);
    std::size_t ownerOf(const Census& census, std::uint32_t number, MemoryRole role);
    std::size_t ownerByLine(const BlockOwner& found, StackId stack);
    void addBytes(std::size_t owner, std::size_t place, std::uint64_t bytes);
    /// Visits each block with its owner.
    template <class Visit>
    void visitOwners(std::span<const BlockState* const> blocks, const BlockOwners& owners, Visit visit) const;

    const Catalog& catalog_;
    MemoryAccount account_;
    std::map<std::tuple<const Census*, std::uint32_t, MemoryRole>, std::size_t> ownersOfCensuses_;
};

std::string keyOfOwner(MemoryRole role, const std::string& name);
/// Whether a block is taken for a batch's, unless a variable says otherwise. In a snapshot every block of a step has
/// its batch, which says nothing.
bool isBatchBlock(SpaceId space, bool hasBatch, const Catalog& catalog);

}  // namespace loaderscope::inline findings
