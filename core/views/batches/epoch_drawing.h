#pragma once

#include "core/findings/evidence/sample_ledger.h"

#include <limits>
#include <unordered_map>

namespace loaderscope::inline views {

class RunIndex;

inline constexpr Sequence neverSequence = std::numeric_limits<Sequence>::max();

/// What a sample's place across the ledger stands for.
enum class LedgerAxis {
    Index,
    IndexInSubset,
    FirstDelivery,  ///< For samples known only by key or content: their order in a reference epoch.
};

/// One delivery of a sample.
struct LedgerMark {
    std::uint64_t place = 0;
    std::uint64_t position = 0;  ///< In its rank's part of the epoch.
    std::string name;            ///< "sample 4"
    std::uint64_t sample = 0;
    Sequence delivered = 0;
    BatchId batch{};
    std::uint64_t batchNumber = 0;
    std::uint32_t slot = 0;
    std::uint32_t rank = 0;
    std::optional<std::uint32_t> worker;
};

/// Neighbouring places. It counts every sample, so that folding hides no repeat and no gap.
struct CoverageBin {
    Sequence firstDelivered = neverSequence;
    std::uint64_t repeats = 0;
    std::optional<LedgerMark> firstRepeat;
    std::uint64_t missing = 0;
    std::optional<std::uint64_t> firstMissing;  ///< Its place; absent where only their number is known.
    std::uint64_t failed = 0;                   ///< Of `missing`.
};

/// The places of samples that have no index, by their key's or content's hash.
using SamplePlaces = std::unordered_map<std::uint64_t, std::uint64_t>;

/// One epoch of the ledger on all ranks, whatever the cursor. Its size does not depend on the number of samples, apart
/// from a total for each batch.
struct EpochDrawing {
    static constexpr std::uint64_t maxMarks = 1024;
    static constexpr std::uint64_t maxBins = 512;

    struct Total {
        Sequence at = 0;
        std::uint64_t samples = 0;
        std::uint64_t repeats = 0;
    };

    /// Samples that are not in `reference` get places after it.
    EpochDrawing(const RunIndex& run, const LedgerEpoch& epoch, const SamplePlaces& reference);
    Total totalAt(Sequence cursor) const;

    std::uint32_t number = 0;
    LedgerAxis axis = LedgerAxis::Index;
    std::uint64_t places = 1;
    std::uint64_t positions = 1;
    std::vector<LedgerMark> marks;  ///< Of a long epoch, those at positions that are the same in every epoch.
    bool isThinned = false;
    std::uint64_t placesPerBin = 1;
    std::vector<CoverageBin> bins;
    std::vector<Total> totals;
    Sequence ended = neverSequence;
    std::uint64_t missing = 0;  ///< Known only once it has run in full.
    std::uint64_t failed = 0;
    bool isComplete = false;
    bool isWhole = true;  ///< False if it is longer than the ledger holds.
    bool isInOrder = false;
    bool repeatsEarlierOrder = false;  ///< That of the epoch before.
};

/// Empty for an epoch whose samples have indices.
SamplePlaces placesByFirstDelivery(const LedgerEpoch& epoch, const LoaderGroups& loaders);

}  // namespace loaderscope::inline views
