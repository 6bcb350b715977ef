#pragma once

#include "core/base/ids.h"

#include <optional>
#include <string>

namespace loaderscope::inline views {

/// A line of a file, as a stack names it.
struct SourcePlace {
    std::string file;
    std::uint32_t line = 0;
    bool operator==(const SourcePlace&) const = default;
};

/// The one thing that all workspaces point at. `kind` says what the inspector describes; the other members carry what
/// is known to go with it, so that each workspace can light up its own part.
struct Selection {
    enum class Kind { None, Sample, Batch, Node, Finding, Owner };

    Kind kind = Kind::None;
    std::optional<std::uint64_t> sample;
    BatchId batch{};
    std::optional<std::uint32_t> slot;
    NodeId node{};
    std::string finding;               ///< See keyOf(const Finding&).
    std::string owner;                 ///< See AccountOwner::key.
    std::optional<SourcePlace> frame;  ///< Chosen from one of the inspector's stacks.

    static Selection ofSample(std::uint64_t sample) { return {.kind = Kind::Sample, .sample = sample}; }
    static Selection ofSlot(BatchId batch, std::uint32_t slot) {
        return {.kind = Kind::Sample, .batch = batch, .slot = slot};
    }
    static Selection ofBatch(BatchId batch) { return {.kind = Kind::Batch, .batch = batch}; }
    static Selection ofNode(NodeId node) { return {.kind = Kind::Node, .node = node}; }
    static Selection ofFinding(std::string key) { return {.kind = Kind::Finding, .finding = std::move(key)}; }
    static Selection ofOwner(std::string key) { return {.kind = Kind::Owner, .owner = std::move(key)}; }

    bool operator==(const Selection&) const = default;
};

}  // namespace loaderscope::inline views
