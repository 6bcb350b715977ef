#include "core/sources/record/census/owner_tree.h"

#include "core/base/units.h"

#include <cmath>

namespace loaderscope::inline sources {
namespace {

constexpr std::size_t mostOwners = 800;
constexpr std::size_t mostHeldBlocks = 20'000;
constexpr std::uint64_t leastOwnerBytes = 64 * KiB;
constexpr std::string_view copiedSuffix = ", copied by workers";

}  // namespace

OwnerTree::Number OwnerTree::child(Number parent, std::string_view name, MemoryRole role) {
    const auto [entry, isNew] =
        numbers_.try_emplace({parent, role, std::string(name)}, static_cast<Number>(nodes_.size() + 1));
    if (isNew) nodes_.push_back({{parent, role, (parent == 0 ? "" : at(parent).name) + std::string(name)}});
    return entry->second;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a name is long
OwnerTree::Number OwnerTree::named(const ProcessCensus& census, std::uint32_t owner, MemoryRole role) {
    if (const auto known = numbersOfNamed_.find({&census, owner, role}); known != numbersOfNamed_.end())
        return known->second;
    const logged::NamedOwner& source = census.owner(owner);
    // A worker has no variable for its dataset.
    if (head_ && &census != head_ && source.loader != LoaderId::None) {
        const auto same = std::ranges::find(head_->owners, source.loader, &logged::NamedOwner::loader);
        if (same != head_->owners.end())
            return named(*head_, static_cast<std::uint32_t>(same - head_->owners.begin() + 1), role);
    }
    const Number parent = source.parent == 0 ? 0 : named(census, source.parent, role);
    const bool isPartOfParent = source.name.empty() && parent != 0;
    const Number number = isPartOfParent ? parent : child(parent, source.name, role);
    // A cache that fills in the workers is empty in the main process.
    if (!isPartOfParent && (!nodes_[number - 1].source || &census != head_)) nodes_[number - 1].source = &source;
    return numbersOfNamed_[{&census, owner, role}] = number;
}

OwnerTree::Number OwnerTree::copiesOf(Number owner) {
    // An old copy of the parameters, say, is no parameter.
    const bool losesRole = at(owner).role >= MemoryRole::Batches && at(owner).role <= MemoryRole::Activations;
    while (losesRole && at(owner).parent != 0) owner = at(owner).parent;
    const Number copies = losesRole ? child(0, at(owner).name + std::string(copiedSuffix), MemoryRole::Variables)
                                    : child(owner, copiedSuffix);
    at(copies).isCopy = true;
    return copies;
}

OwnerTree::Number OwnerTree::joined(Number first, Number second) const {
    Number left = first;
    // A parent's number is below its child's.
    while (left != second && left != 0 && second != 0) {
        Number& later = left > second ? left : second;
        later = nodes_[later - 1].owner.parent;
    }
    return left == second && left != 0 ? left : first;
}

void OwnerTree::add(Number owner, MemoryPlace place, double bytes) {
    at(owner).*place += static_cast<std::uint64_t>(std::llround(std::max(bytes, 0.0)));
}

void OwnerTree::addBlock(const LiveBlock& block, Number owner) {
    if (block.space == SpaceKind::Gpu) at(owner).gpuBytes += block.requestedBytes;
    blocks_.push_back({block, owner});
}

std::vector<OwnerTree::Number> OwnerTree::chooseKept() {
    std::vector<std::uint64_t> totals(nodes_.size() + 1);
    // A list of losses is small, but may be all that shows of the graphs which it keeps.
    for (const Held& held : blocks_) totals[held.owner] += held.block.space == SpaceKind::Gpu ? leastOwnerBytes / 4 : 0;
    for (auto number = static_cast<Number>(nodes_.size()); number > 0; --number) {
        totals[number] += at(number).bytes() + at(number).gpuBytes;
        totals[at(number).parent] += totals[number];
    }
    std::vector<std::uint64_t> sorted(totals.begin() + 1, totals.end());
    std::ranges::sort(sorted, std::greater());
    const std::uint64_t leastBytes = std::max(leastOwnerBytes, sorted.size() > mostOwners ? sorted[mostOwners] + 1 : 0);

    std::vector<Number> standIns(totals.size());
    for (Number number = 1; number < totals.size(); ++number) {
        // Small variables are too many to list, and nothing else has a root that is not worth its line.
        const bool isKept = totals[number] >= leastBytes ||
                            (at(number).parent == 0 && totals[number] > 0 && at(number).role != MemoryRole::Variables);
        standIns[number] = isKept                   ? number
                           : at(number).parent != 0 ? standIns[at(number).parent]
                           : totals[number] > 0     ? child(0, "small variables", MemoryRole::Variables)
                                                    : 0;
    }
    standIns.resize(nodes_.size() + 1, static_cast<Number>(nodes_.size()));
    return standIns;
}

void OwnerTree::finish(event::CensusTaken& census) && {
    const std::vector<Number> standIns = chooseKept();
    std::vector<Number> renumbered(standIns.size());
    for (Number number = 1; number < standIns.size(); ++number) {
        if (standIns[number] != number) continue;
        MemoryOwner& owner = census.owners.emplace_back(at(number));
        renumbered[number] = static_cast<Number>(census.owners.size());
        owner.parent = renumbered[owner.parent];
        const logged::NamedOwner* source = nodes_[number - 1].source;
        if (source) owner.remark = source->remark;
        if (source && !source->file.empty()) {
            owner.stack = context_.stacks.idOf(
                context_.stacks.intern({context_.frames.pythonFrame(source->file, source->line, source->function)}));
        }
    }
    for (Number number = 1; number < standIns.size(); ++number) {
        if (standIns[number] == number || standIns[number] == 0) continue;
        for (const MemoryPlace place : {&MemoryOwner::mainBytes, &MemoryOwner::workerBytes, &MemoryOwner::helperBytes,
                                        &MemoryOwner::sharedBytes, &MemoryOwner::gpuBytes})
            census.owners[renumbered[standIns[number]] - 1].*place += at(number).*place;
    }
    std::erase_if(blocks_, [&](const Held& held) { return standIns[held.owner] == 0; });
    std::ranges::sort(blocks_, std::greater(),
                      [](const Held& held) { return std::pair(held.block.space == SpaceKind::Gpu, held.block.bytes); });
    for (const Held& held : std::span(blocks_).first(std::min(blocks_.size(), mostHeldBlocks)))
        census.blocks.push_back(
            {held.block.id, renumbered[standIns[held.owner]], context_.stacks.idOf(held.block.stack)});
    std::ranges::sort(census.blocks, {}, &HeldBlock::block);
}

}  // namespace loaderscope::inline sources
