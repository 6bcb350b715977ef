#include "core/views/index/run_index.h"
#include "core/views/inspector/inspection.h"
#include "core/views/memory/owner_list.h"
#include "core/views/naming.h"

#include <fmt/format.h>

namespace loaderscope::inline views {
namespace {

constexpr std::size_t mostListed = 6;

std::string meaningOf(const AccountOwner& owner) {
    if (owner.isCopy && owner.role == MemoryRole::Dataset) {
        return "Reading a Python object writes its reference count, so each forked worker copies the page that it lies "
               "on. Arrays that hold no objects, and Arrow tables, stay shared.";
    }
    if (owner.isCopy) return "Pages that were written to after the fork, by a worker or by the main process.";
    switch (owner.role) {
    case MemoryRole::Libraries: return "What the program's libraries need for themselves.";
    case MemoryRole::Files: return "Mapped from a file. The kernel can drop these pages, and read them again.";
    case MemoryRole::Allocator: return "Freed by the program, but kept by an allocator for the next requests.";
    case MemoryRole::Unknown:
        return "No variable of the program was seen to reach this. A library's globals, native code or another thread "
               "may hold it.";
    default: return {};
    }
}

/// At the rate since the baseline, and if nothing else grows.
std::optional<InspectionRow> limitRow(const RunIndex& run, const MemoryAccount& account, const AccountOwner& owner,
                                      const Baseline& baseline) {
    constexpr std::uint64_t leastBatches = 8;
    const std::int64_t growthBytes = baseline.growthOf(owner);
    std::optional<std::uint64_t> limitBytes = account.limitBytes;
    std::uint64_t usedBytes = account.hostBytes;
    std::uint64_t batches = account.censuses.empty() ? 0 : account.censuses.front()->at.batchesDelivered;
    if (owner.gpuBytes > owner.hostBytes) {
        const AccountPlace& gpu =
            account.places[static_cast<std::size_t>(std::ranges::max_element(owner.byPlace) - owner.byPlace.begin())];
        std::tie(limitBytes, usedBytes, batches) =
            std::tie(gpu.capacityBytes, gpu.bytes, run.state().now.batchesDelivered);
    }
    if (!limitBytes || *limitBytes <= usedBytes || growthBytes < static_cast<std::int64_t>(16 * MiB) ||
        batches < baseline.at.batchesDelivered + leastBatches || owner.role > MemoryRole::Variables)
        return std::nullopt;
    const double perBatch =
        static_cast<double>(growthBytes) / static_cast<double>(batches - baseline.at.batchesDelivered);
    const auto left = static_cast<std::uint64_t>(static_cast<double>(*limitBytes - usedBytes) / perBatch);
    return InspectionRow{"Full, at this rate", "in " + formatCount(left, "batch", "batches")};
}

InspectionSection partsOf(const MemoryAccount& account, const AccountOwner& owner) {
    InspectionSection parts{.heading = "Its largest parts"};
    for (const std::size_t child : owner.children) {
        if (parts.rows.size() == mostListed) break;
        const AccountOwner& part = account.owners[child];
        parts.rows.push_back({formatBytes(part.bytes()), account.owners[account.narrowed(child)].nameAfter(owner),
                              Selection::ofOwner(part.key)});
    }
    return parts;
}

InspectionSection blocksOf(const RunIndex& run, const std::string& key) {
    std::vector<const BlockState*> blocks;
    for (const NodeId id : run.owners().blocksOf(key)) blocks.push_back(run.state().block(id));
    InspectionSection section{.heading = "In " + formatCount(blocks.size(), "block")};
    std::ranges::stable_sort(blocks, std::greater(), [](const BlockState* block) { return block->allocation.bytes; });
    for (const BlockState* block : std::span(blocks).first(std::min(blocks.size(), mostListed / 2))) {
        section.rows.push_back({formatBytes(block->allocation.bytes), siteName(run.catalog(), block->allocated.stack),
                                Selection::ofNode(block->allocation.block)});
    }
    return section;
}

}  // namespace

Inspection inspectOwner(const RunIndex& run, const std::string& key, const Baseline* baseline) {
    const MemoryAccount& account = run.owners().account;
    const auto found = account.byKey.find(key);
    if (found == account.byKey.end() || account.owners[found->second].bytes() == 0)
        return {key.substr(key.find(' ') + 1), {{.text = "It holds nothing at the cursor."}}};
    const AccountOwner& whole = account.owners[found->second];
    const AccountOwner& owner = account.owners[account.narrowed(found->second)];
    InspectionSection facts{.text = owner.remark.empty() ? meaningOf(owner) : owner.remark};
    facts.rows.push_back({"Role", fmt::format("{}{}", nameOf(owner.role), owner.isInferred ? ", inferred" : "")});
    facts.rows.push_back({"Holds", formatBytes(whole.bytes())});
    for (std::size_t place = 0; place < account.places.size(); ++place) {
        if (whole.byPlace[place] > 0)
            facts.rows.push_back({account.places[place].name, formatBytes(whole.byPlace[place])});
    }
    if (owner.isCopy && owner.parent) {
        const AccountOwner& source = account.owners[*owner.parent];
        facts.rows.push_back({"Copied from", source.name, Selection::ofOwner(source.key)});
    }
    if (baseline) {
        const std::int64_t growthBytes = baseline->growthOf(whole);
        const bool isLevel = static_cast<std::uint64_t>(std::abs(growthBytes)) <= whole.bytes() / 1000;
        facts.rows.push_back({"Since " + baseline->when, isLevel ? "no change" : formatGrowth(growthBytes)});
        if (const auto limit = limitRow(run, account, whole, *baseline)) facts.rows.push_back(*limit);
    }
    Inspection inspection{owner.title(), {std::move(facts)}};
    const char* how = owner.role == MemoryRole::Unknown || owner.isInferred ? "Allocated at" : "Set at";
    for (const InspectionSection& section :
         {inspectStack(run, how, account.stackOf(key)), partsOf(account, owner), blocksOf(run, key)}) {
        if (!section.rows.empty()) inspection.sections.push_back(section);
    }
    return inspection;
}

InspectionSection explainByOwner(const RunIndex& run, NodeId block) {
    const MemoryAccount& account = run.owners().account;
    const auto holding = account.holdings.find(block);
    if (holding == account.holdings.end()) return {};
    const AccountOwner& owner = account.owners[holding->second.owner];
    InspectionSection section{.heading = "Why is this alive?"};
    const AccountOwner* root = &owner;
    for (const AccountOwner* above = &owner; above; above = above->parent ? &account.owners[*above->parent] : nullptr) {
        root = above;
        if (section.rows.size() < 2 * mostListed)
            section.rows.push_back({formatBytes(above->bytes()), above->title(), Selection::ofOwner(above->key)});
    }
    std::ranges::reverse(section.rows);
    if (root->remark.empty() && owner.isInferred)
        section.text =
            fmt::format("No variable was seen to hold it. By its stack, it is of the {}.", nameOf(owner.role));
    else if (root->remark.empty())
        section.text = owner.role == MemoryRole::Batches ? "It holds a batch, which its loader or its step is using."
                                                         : meaningOf(owner);
    else if (holding->second.isInferred)
        section.text = fmt::format("Inferred: in the step that was counted, its like was held by {}.", owner.title());
    else
        section.text = fmt::format("It is held by {}, and so by {} ({}).", owner.title(), root->name, root->remark);
    if (root == &owner && !root->remark.empty() && !holding->second.isInferred)
        section.text = fmt::format("It is held by {} ({}).", owner.title(), root->remark);
    return section;
}

}  // namespace loaderscope::inline views
