#pragma once

#include "core/datasets/check/notes/check_note.h"
#include "core/datasets/check/notes/sample_list.h"
#include "core/datasets/sample.h"

#include <deque>

namespace loaderscope::inline datasets {

struct SampleHash {
    std::uint64_t hash = 0;
    std::uint64_t sample = 0;
    LOADERSCOPE_FIELDS(hash, sample)
};

/// Of its fields' names, types, shapes and values, in any order. Absent for a sample of one number or none, since those
/// are bound to repeat.
std::optional<SampleHash> hashOf(const Sample& sample);

/// Finds samples that are identical to an earlier one, in 16 bytes a sample. Past `mostHashes` different samples it
/// follows only a share of the hashes, so that a sample and its repeats are still followed or dropped together.
class DuplicateFinder {
public:
    explicit DuplicateFinder(std::uint64_t mostHashes) : mostHashes_(mostHashes) {}

    void add(SampleHash hashed);
    /// Once all samples have been added. The note has no file.
    std::optional<CheckNote> finish();
    /// 1 unless it ran out of room.
    double shareCompared() const;

private:
    void removeRepeats();

    std::uint64_t mostHashes_;
    std::uint64_t highestFollowed_ = ~std::uint64_t{0};
    std::deque<SampleHash> hashes_;  ///< Unlike a vector, it grows without a second copy.
    SampleList repeats_;
    std::uint64_t originalOfFirst_ = 0;
};

}  // namespace loaderscope::inline datasets
