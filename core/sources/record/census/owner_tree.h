#pragma once

#include "core/sources/record/census/process_census.h"
#include "core/sources/record/recording_context.h"

namespace loaderscope::inline sources {

/// Where in a family of processes some memory lies.
using MemoryPlace = std::uint64_t MemoryOwner::*;

/// Builds the owners of one CensusTaken. They are known by their numbers, which count from 1.
class OwnerTree {
public:
    using Number = std::uint32_t;

    /// `head` is the census of the process that takes the batches, or null.
    OwnerTree(RecordingContext& context, const ProcessCensus* head) : context_(context), head_(head) {}

    /// The name goes on from the parent's, which is 0 for a root.
    Number child(Number parent, std::string_view name, MemoryRole role);
    Number child(Number parent, std::string_view name) { return child(parent, name, at(parent).role); }
    /// For an owner that a process has named, in its own role or in another.
    Number named(const ProcessCensus& census, std::uint32_t owner, MemoryRole role);
    /// For the pages that workers have copied from it.
    Number copiesOf(Number owner);
    /// The first, unless the two have a common ancestor.
    Number joined(Number first, Number second) const;
    MemoryOwner& at(Number owner) { return nodes_[owner - 1].owner; }

    void add(Number owner, MemoryPlace place, double bytes);
    void addBlock(const LiveBlock& block, Number owner);
    /// Owners that are too small to matter become part of their parents.
    void finish(event::CensusTaken& census) &&;

private:
    struct Node {
        MemoryOwner owner;
        const logged::NamedOwner* source = nullptr;
    };
    struct Held {
        LiveBlock block;
        Number owner = 0;
    };

    /// For each owner, the one that stands for it.
    std::vector<Number> chooseKept();

    RecordingContext& context_;
    const ProcessCensus* head_;
    std::vector<Node> nodes_;
    std::map<std::tuple<Number, MemoryRole, std::string>, Number> numbers_;
    std::map<std::tuple<const ProcessCensus*, std::uint32_t, MemoryRole>, Number> numbersOfNamed_;
    std::vector<Held> blocks_;
};

}  // namespace loaderscope::inline sources
