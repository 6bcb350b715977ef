#pragma once

#include "core/findings/evidence/sample_ledger.h"

namespace loaderscope::inline findings {

/// What a finished epoch left out, on all of its recorded ranks together.
struct Shortfall {
    Shortfall(const LedgerEpoch& finished, const LoaderGroups& loaders);

    /// Whether it is known how many samples should have come. A count of batches alone does not say.
    bool canBeJudged() const { return unseen || (hasPromise && (expected > 0 || promisedBatches == 0)); }

    std::uint32_t epoch = 0;
    Moment at;
    bool hasPromise = false;
    std::uint64_t expected = 0;  ///< By len(), less what drop_last explains.
    std::uint64_t undelivered = 0;
    std::uint64_t promisedBatches = 0;
    std::uint64_t batches = 0;
    std::uint64_t oneStep = 0;  ///< The samples of one batch on each rank.
    bool hasFailures = false;
    /// Where each rank has a part of the data to itself, the sum of those parts' sizes. Otherwise 0.
    std::uint64_t sizeOfParts = 0;
    std::uint64_t delivered = 0;
    std::vector<std::uint64_t> opening;  ///< The first samples on one rank, which tell one order from another.

    /// Of the dataset, those that no rank got. Absent where that cannot be known.
    std::optional<std::uint64_t> unseen;
    std::vector<std::uint64_t> unseenSamples;  ///< The first of them, if they have indices.
    std::string pattern;                       ///< "the last 12", "one in every 4", or empty.
    bool hasRepeats = false;
    bool isOfSubset = false;

private:
    void addPromise(const LedgerPass& pass, const event::LoaderCreated& loader);
    void findUnseen(const LedgerEpoch& finished, std::uint64_t size);
};

}  // namespace loaderscope::inline findings
