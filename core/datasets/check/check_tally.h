#pragma once

#include "core/datasets/check/checker.h"
#include "core/datasets/check/notes/duplicate_finder.h"
#include "core/datasets/check/notes/field_notes.h"

namespace loaderscope::inline datasets {

/// What a check has found in some samples, in a form that adds up.
struct CheckTally {
    /// `other` is of the samples that come next.
    void append(CheckTally other, std::uint64_t mostListedSamples);

    CheckProgress totals;
    std::vector<Error> shardProblems;
    std::vector<Error> sampleProblems;  ///< By index.
    FieldNotes fields;
    IndexNotes indexNotes;
    bool complete = true;
};

/// Reads the samples on several threads. `takeHash` is called by one of them at a time.
CheckTally tallySamples(const Dataset& dataset, const CheckOptions& options,
                        const std::function<void(SampleHash)>& takeHash, const std::stop_token& stop);

struct CheckedLayout {
    std::vector<ShardExtent> files;  ///< Empty for an image folder, whose shards are its classes.
    std::function<std::string(std::uint64_t sample)> fileOf;
};
CheckReport concludeCheck(CheckTally tally, DuplicateFinder& duplicates, const CheckedLayout& layout);

/// Runs `work` on as many threads as the options say, and `meanwhile` on this one, ten times a second and at the end.
void runCheckThreads(const CheckOptions& options, const std::function<void()>& work,
                     const std::function<void()>& meanwhile);

}  // namespace loaderscope::inline datasets
