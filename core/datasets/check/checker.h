#pragma once

#include "core/datasets/check/declared_media.h"
#include "core/datasets/check/notes/check_note.h"

#include <functional>

namespace loaderscope::inline datasets {

struct CheckProgress {
    std::uint64_t samples = 0;
    std::uint64_t bytes = 0;
    std::uint64_t pictures = 0;  ///< That decoded.
    std::uint64_t sounds = 0;    ///< Likewise.
    std::uint64_t damagedSamples = 0;
    double fraction = 0;

    /// All but the fraction.
    void add(const CheckProgress& other);

    LOADERSCOPE_FIELDS(samples, bytes, pictures, sounds, damagedSamples)
};

struct CheckOptions {
    bool checksumsOnly = false;  ///< Verify framing and checksums, but parse no message and decode no picture.
    unsigned threads = 0;        ///< 0 for one on each core that the process may use.
    std::uint64_t mostListedSamples = 100'000;    ///< Further damaged ones are only counted.
    std::uint64_t mostComparedSamples = 1 << 24;  ///< For duplicates. Of more than these, a share is compared.
    /// Called about ten times a second, and at the end, on the thread that called checkDataset().
    std::function<void(const CheckProgress&)> onProgress;
    std::optional<DeclaredMedia> declared;  ///< For a check of one shard, those of the whole dataset.
};

struct CheckReport {
    CheckProgress totals;
    /// Those of shards, in name order, then those of samples, by index; so the same with any number of threads.
    std::vector<Error> problems;
    std::uint64_t unlistedSamples = 0;
    /// About the sound samples. A stopped check has none, and one of checksums only has those about shards.
    std::vector<CheckNote> notes;
    IndexNotes indexNotes;
    double shareCompared = 1;  ///< Of the samples that were read, in the search for duplicates.
    bool complete = false;     ///< False if it was stopped first.
};

/// Reads every sample, verifies every checksum and decodes every picture and sound, and notes what may harm training.
CheckReport checkDataset(const Dataset& dataset, const CheckOptions& options = {}, const std::stop_token& stop = {});

/// Gives an error about one field, such as a picture that does not decode, the place of its sample.
Error placedInSample(Error error, const Sample& sample, const Field& field);

}  // namespace loaderscope::inline datasets
