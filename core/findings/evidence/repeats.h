#pragma once

#include "core/findings/evidence/sample_ledger.h"

namespace loaderscope::inline findings {

/// A run of the ledger's entries that one sampler or stream produced.
struct SamplerRun {
    const LedgerPass* pass = nullptr;
    std::vector<const LedgerEntry*> entries;
};

/// What some sources have more than once, within one or between them.
struct Repeats {
    using Identify = std::uint64_t (*)(const LedgerEntry&);
    struct Copy {
        std::uint64_t identity = 0;
        std::uint32_t source = 0;
        const LedgerEntry* entry = nullptr;
    };

    Repeats(std::span<const SamplerRun> sources, Identify identify);

    /// Calls `visit` with the copies of each sample that has several, ordered by source.
    template <class Visit> void forEach(Visit visit) const {
        for (std::size_t first = 0, end = 0; first < copies.size(); first = end) {
            while (end < copies.size() && copies[end].identity == copies[first].identity) ++end;
            visit(std::span(copies).subspan(first, end - first));
        }
    }

    std::vector<Copy> copies;  ///< Of the samples that have several.
    std::uint64_t total = 0;
    std::uint64_t distinct = 0;
    std::uint64_t withinSources = 0;   ///< Copies beyond the first in their source.
    std::uint64_t betweenSources = 0;  ///< First in their source, but not of all.
    std::uint64_t mostCopies = 0;
    /// The most that two sources have in common, as a share of the distinct samples of the smaller, if that has 20.
    double largestOverlap = 0;
    /// Whether two sources begin with the same sequence, with 20 distinct samples in it.
    bool anyInStep = false;
};

}  // namespace loaderscope::inline findings
