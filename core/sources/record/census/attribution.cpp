#include "core/sources/record/census/attribution.h"

#include "core/base/units.h"
#include "core/trace/events/frame_marks.h"

#include <array>
#include <filesystem>
#include <fmt/format.h>
#include <unordered_set>

namespace loaderscope::inline sources {
namespace {

using OwnerNumber = OwnerTree::Number;
using MappingKind = MappedPages::Kind;

/// A module of the user's own that is being imported does not count.
bool isMadeByImport(const KnownStack* stack) {
    if (!stack) return false;
    const auto telling = std::ranges::find_if(stack->frames, [](const KnownFrame* frame) {
        return frame->shown.isUser || frame->shown.function == frame_mark::importing;
    });
    return telling != stack->frames.end() && !(*telling)->shown.isUser;
}

/// The driver and NVIDIA's libraries load each kernel as it is first used, long after their import. Their blocks would
/// otherwise be put down to whichever line of the program came first to that kernel.
bool isMadeByCuda(const KnownStack* stack) {
    constexpr std::array<std::string_view, 9> libraries{"libcuda.", "libcublas",    "libcudnn",
                                                        "libcufft", "libcusolver",  "libcusparse",
                                                        "libnccl",  "libnvJitLink", "libnvrtc"};
    return stack && std::ranges::any_of(stack->frames, [&](const KnownFrame* frame) {
               return std::ranges::any_of(libraries,
                                          [&](std::string_view name) { return frame->module.starts_with(name); });
           });
}

class Attribution {
public:
    Attribution(const ProcessMemory& process, ProcessPages& pages, OwnerTree& owners, StackTable& stacks)
        : process_(process), pages_(pages), owners_(owners), stacks_(stacks) {}

    void run() && {
        if (process_.parentsCensus) giveClaims(*process_.parentsCensus);
        if (process_.census) giveClaims(*process_.census);
        if (const ProcessCensus* census = process_.census ? process_.census : process_.parentsCensus)
            giveFreeRoomInPools(*census);
        for (const LiveBlock& block : process_.blocks) giveBlock(block, false);
        if (process_.inherited) {
            for (const LiveBlock& block : *process_.inherited) giveBlock(block, true);
        }
        giveSegments();
        for (const ProcessCensus* census : {process_.census, process_.parentsCensus}) {
            if (census) giveSmallBlocks(*census);
        }
        const MappedPages* before = nullptr;
        for (MappedPages& mapping : pages_.mappings()) giveRest(mapping, std::exchange(before, &mapping));
    }

private:
    struct BlockClaims {
        OwnerNumber owner = 0;
        std::uint64_t firstAddress = 0;
        std::int64_t leadBytes = 0;  ///< Of an arena's owner, over all others together.
        bool isBuffer = false;
    };

    OwnerNumber library(std::string_view part) {
        return owners_.child(owners_.child(0, "imported libraries", MemoryRole::Libraries), part);
    }
    OwnerNumber keptFree(std::string_view part) {
        return owners_.child(owners_.child(0, "free, kept by allocators", MemoryRole::Allocator), part);
    }
    OwnerNumber unnamed(std::string_view part) {
        return owners_.child(owners_.child(0, "no owner found", MemoryRole::Unknown), part);
    }
    OwnerNumber inferred(OwnerNumber owner) {
        owners_.at(owner).isInferred = true;
        return owner;
    }

    void give(const MappedPages& mapping, PageShare share, OwnerNumber owner, bool isInherited, bool isPinned = false) {
        const MemoryPlace place =
            isPinned || mapping.kind == MappingKind::SharedMemory ? &MemoryOwner::sharedBytes : process_.place;
        const double copiedBytes = isInherited ? share.copiedBytes : 0;
        owners_.add(owner, place, share.bytes - copiedBytes);
        if (copiedBytes > 0) owners_.add(owners_.copiesOf(owner), place, copiedBytes);
    }

    void giveSpan(std::uint64_t address, std::uint64_t bytes, OwnerNumber owner, bool isInherited = false,
                  bool isPinned = false) {
        for (MappedPages& mapping : pages_.overlapping(address, bytes))
            give(mapping, mapping.take(address, bytes, bytes), owner, isInherited, isPinned);
    }

    static bool stands(const ProcessCensus::Claim& claim, const LiveBlock* block) {
        return claim.block == (block ? block->id : NodeId::None);
    }

    static MemoryRole roleOfClaim(MemoryRole role, const LiveBlock* block, const MappedPages* mapping) {
        if (role != MemoryRole::Variables && role != MemoryRole::Dataset) return role;
        if (mapping && mapping->kind == MappingKind::File) return MemoryRole::Files;
        return role == MemoryRole::Variables && block && block->isOfBatch && !isPool(*block) ? MemoryRole::Batches
                                                                                             : role;
    }

    /// Such a block is some allocator's, and holds many things.
    static bool isPool(const LiveBlock& block) { return block.isMapping && block.space == SpaceKind::Host; }

    void giveClaims(const ProcessCensus& census) {
        const bool isInherited = &census == process_.parentsCensus;
        for (const ProcessCensus::Claim& claim : census.claims) {
            const LiveBlock* block = claim.owner == 0 ? nullptr : process_.blockAt(claim.address);
            if (claim.owner == 0 || !stands(claim, block)) continue;
            const bool isOnGpu = block && block->space == SpaceKind::Gpu;
            const std::span<MappedPages> mappings =
                isOnGpu ? std::span<MappedPages>() : pages_.overlapping(claim.address, claim.span_bytes);
            const MappedPages* first = mappings.empty() ? nullptr : &mappings.front();
            const OwnerNumber owner =
                owners_.named(census, claim.owner, roleOfClaim(census.owner(claim.owner).role, block, first));
            if (block) noteClaimOnBlock(*block, claim, owner);
            for (MappedPages& mapping : mappings) {
                give(mapping, mapping.take(claim.address, claim.span_bytes, claim.bytes), owner, isInherited,
                     block && block->space == SpaceKind::Pinned);
                firstClaimants_.emplace(&mapping, owner);
            }
        }
    }

    void noteClaimOnBlock(const LiveBlock& block, const ls_claim& claim, OwnerNumber owner) {
        BlockClaims& claims = claimsOnBlocks_.try_emplace(block.id, BlockClaims{owner, claim.address}).first->second;
        claims.isBuffer |= claim.kind == LS_CLAIM_BUFFER;
        if (isPool(block)) {
            claims.leadBytes += static_cast<std::int64_t>(claim.bytes) * (claims.owner == owner ? 1 : -1);
            if (claims.leadBytes < 0) claims = {owner, claim.address, -claims.leadBytes, claims.isBuffer};
        } else if (claim.kind == LS_CLAIM_BUFFER && claim.address != claims.firstAddress) {
            // Several layers may lie in one flat buffer.
            claims.owner = owners_.joined(claims.owner, owner);
        }
    }

    void giveFreeRoomInPools(const ProcessCensus& census) {
        const OwnerNumber owner = keptFree(", Python's pools");
        for (const ProcessCensus::Claim& claim : census.claims) {
            if (claim.kind != LS_CLAIM_FREE_IN_POOLS || !stands(claim, process_.blockAt(claim.address))) continue;
            for (MappedPages& mapping : pages_.overlapping(claim.address, claim.span_bytes))
                give(mapping, mapping.take(claim.address, claim.span_bytes, claim.bytes), owner, false);
        }
    }

    void giveBlock(const LiveBlock& block, bool isInherited) {
        const auto found = claimsOnBlocks_.find(block.id);
        const BlockClaims* claims = found == claimsOnBlocks_.end() ? nullptr : &found->second;
        const bool isOwners =
            claims &&
            (isPool(block) ? 4 * static_cast<std::uint64_t>(claims->leadBytes) >= block.bytes : claims->isBuffer);
        if (block.space == SpaceKind::Gpu) {
            if (isOwners && !isInherited) owners_.addBlock(block, claims->owner);
            return;
        }
        const bool hasClaimant = isOwners && !isPool(block);
        const OwnerNumber owner = hasClaimant ? claims->owner
                                  : claims && claims->isBuffer && isPool(block)
                                      ? inferred(keptFree(", other allocators"))
                                      : ownerByStack(block, isInherited);
        giveSpan(block.address, block.bytes, owner, isInherited, block.space == SpaceKind::Pinned);
        if (!isInherited && (isOwners || !isMadeByImport(block.stack)))
            owners_.addBlock(block, isOwners ? claims->owner : owner);
    }

    OwnerNumber ownerByStack(const LiveBlock& block, bool isInherited) {
        if (isMadeByImport(block.stack)) return library(", what importing them made");
        if (isMadeByCuda(block.stack)) return library(", CUDA's, on the host");
        if (isInherited && process_.parentsBlocks) {
            const LiveBlock* now = blockHolding(*process_.parentsBlocks, block.address);
            if (!now || now->id != block.id) return keptFree(", freed since the workers were forked");
        }
        if (const ProcessCensus* census = process_.isCensusFresh ? nullptr : process_.census; census && !isInherited) {
            if (const auto known = census->ownerOfStack.find(block.stack); known != census->ownerOfStack.end()) {
                const MemoryRole role = roleOfClaim(census->owner(known->second).role, &block, nullptr);
                return inferred(owners_.child(owners_.named(*census, known->second, role), ", added since"));
            }
        }
        if (block.isOfBatch && !isPool(block)) return owners_.child(0, "batches on their way", MemoryRole::Batches);
        if (!block.stack || !block.stack->site) return library(", their working memory");
        const StackFrame& site = block.stack->site->shown;
        const std::string place =
            site.file.empty() ? site.function
                              : fmt::format("{}:{}", std::filesystem::path(site.file).filename().native(), site.line);
        const OwnerNumber owner = unnamed(", allocated at " + place);
        if (owners_.at(owner).stack == StackId::None) owners_.at(owner).stack = stacks_.idOf(block.stack);
        return owner;
    }

    void giveSegments() {
        for (const event::SegmentMapped& segment : process_.pinnedSegments)
            giveSpan(segment.address, segment.bytes, keptFree(", PyTorch's pinned cache"), false, true);
        // Some GPUs have no memory but the host's.
        for (const event::SegmentMapped& segment : process_.gpuSegments)
            giveSpan(segment.address, segment.bytes, library(", GPU memory that the host maps"));
    }

    /// Blocks under 4 KiB have no stacks, but the heap fills in order, so they are taken to be like their neighbours.
    void giveLikeNeighbours(std::uint64_t address, std::uint64_t bytes, bool isInherited) {
        constexpr std::uint64_t pieceBytes = 64 * KiB;
        for (std::uint64_t offset = 0; offset < bytes; offset += pieceBytes) {
            const LiveBlock* below = blockFrom(isInherited ? *process_.inherited : process_.blocks, address + offset);
            const KnownStack* stack = below ? below->stack : nullptr;
            const bool isOfLibrary = !stack || !stack->site || isMadeByImport(stack) || isMadeByCuda(stack);
            giveSpan(address + offset, std::min(pieceBytes, bytes - offset),
                     isOfLibrary ? inferred(library(", their small blocks")) : unnamed(", blocks under 4 KiB"),
                     isInherited);
        }
    }

    void giveSmallBlocks(const ProcessCensus& census) {
        for (const ProcessCensus::Claim& claim : census.claims) {
            if (claim.kind != LS_CLAIM_SMALL_BLOCKS) continue;
            for (const MappedPages& mapping : pages_.overlapping(claim.address, claim.span_bytes)) {
                heaps_.insert(&mapping);
                const std::uint64_t start = std::max(claim.address, mapping.address);
                const std::uint64_t end = std::min(claim.address + claim.span_bytes, mapping.address + mapping.bytes);
                if (end > start) giveLikeNeighbours(start, end - start, process_.inherited != nullptr);
            }
        }
    }

    void giveRest(MappedPages& mapping, const MappedPages* before) {
        const bool isHeap = mapping.name == "[heap]" || heaps_.contains(&mapping);
        const bool isHeapSurveyed = process_.census || process_.parentsCensus;
        if (isHeap && !isHeapSurveyed)
            giveLikeNeighbours(mapping.address, mapping.bytes, process_.inherited != nullptr);
        if (const PageShare rest = mapping.takeRest(); rest.bytes >= 1)
            give(mapping, rest, ownerOfRest(mapping, before, isHeap), false);
    }

    OwnerNumber ownerOfRest(const MappedPages& mapping, const MappedPages* before, bool isHeap) {
        const auto claimant = firstClaimants_.find(&mapping);
        const bool isClaimed = claimant != firstClaimants_.end();
        switch (mapping.kind) {
        case MappingKind::Library: return library(", their code");
        case MappingKind::Stack: return library(", threads' stacks");
        case MappingKind::Recorder: return library(", Loaderscope's own");
        case MappingKind::SharedMemory: return isClaimed ? claimant->second : unnamed(", shared memory");
        case MappingKind::File:
            return isClaimed ? claimant->second
                             : owners_.child(owners_.child(0, "mapped files", MemoryRole::Files),
                                             ", " + std::filesystem::path(mapping.name).filename().native());
        case MappingKind::Anonymous: break;
        }
        if (isHeap) {
            // Without a fresh look at the heap, room that was free may have been taken for small blocks since.
            return process_.isCensusFresh ? keptFree(", the heap") : inferred(keptFree(", the heap, when last seen"));
        }
        if (isClaimed) return inferred(keptFree(", other allocators"));
        // A library's variables that start as zero follow its file.
        if (before && before->kind == MappingKind::Library && before->address + before->bytes == mapping.address)
            return library(", their code");
        return unnamed(", other mappings");
    }

    const ProcessMemory& process_;
    ProcessPages& pages_;
    OwnerTree& owners_;
    StackTable& stacks_;
    std::unordered_map<NodeId, BlockClaims> claimsOnBlocks_;
    std::unordered_map<const MappedPages*, OwnerNumber> firstClaimants_;
    std::unordered_set<const MappedPages*> heaps_;
};

}  // namespace

const LiveBlock* ProcessMemory::blockAt(std::uint64_t address) const {
    const LiveBlock* own = blockHolding(blocks, address);
    return own || !inherited ? own : blockHolding(*inherited, address);
}

void attributeMemory(const ProcessMemory& process, ProcessPages& pages, OwnerTree& owners, StackTable& stacks) {
    Attribution(process, pages, owners, stacks).run();
}

}  // namespace loaderscope::inline sources
