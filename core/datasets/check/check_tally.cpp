#include "core/datasets/check/check_tally.h"

#include "core/base/cores.h"
#include "core/datasets/check/notes/uneven_shards.h"
#include "core/datasets/opening/shard_names.h"

#include <algorithm>
#include <future>

namespace loaderscope::inline datasets {

void CheckTally::append(CheckTally other, std::uint64_t mostListedSamples) {
    std::ranges::move(other.shardProblems, std::back_inserter(shardProblems));
    for (Error& problem : other.sampleProblems) {
        if (problem.sample) *problem.sample += totals.samples;
        if (sampleProblems.size() < mostListedSamples) sampleProblems.push_back(std::move(problem));
    }
    fields.merge(other.fields, totals.samples);
    indexNotes.merge(other.indexNotes);
    totals.add(other.totals);
    complete = complete && other.complete;
}

CheckReport concludeCheck(CheckTally tally, DuplicateFinder& duplicates, const CheckedLayout& layout) {
    CheckReport report{.totals = tally.totals,
                       .problems = tally.shardProblems,
                       .unlistedSamples = tally.totals.damagedSamples - tally.sampleProblems.size(),
                       .indexNotes = std::move(tally.indexNotes),
                       .complete = tally.complete};
    std::ranges::stable_sort(report.problems, naturalLess, &Error::file);
    std::ranges::move(tally.sampleProblems, std::back_inserter(report.problems));
    if (report.complete) {
        report.totals.fraction = 1;
        report.notes = tally.fields.notes();
        if (auto repeats = duplicates.finish()) report.notes.push_back(std::move(*repeats));
        for (CheckNote& note : report.notes) note.file = layout.fileOf(note.samples.front());
        if (auto uneven = noteUnevenShards(layout.files, tally.shardProblems))
            report.notes.push_back(std::move(*uneven));
    }
    report.shareCompared = duplicates.shareCompared();
    return report;
}

void runCheckThreads(const CheckOptions& options, const std::function<void()>& work,
                     const std::function<void()>& meanwhile) {
    std::vector<std::future<void>> workers(options.threads != 0 ? options.threads : usableCores());
    for (auto& worker : workers) worker = std::async(std::launch::async, work);
    for (auto& worker : workers) {
        while (worker.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) meanwhile();
        worker.get();
    }
    meanwhile();
}

}  // namespace loaderscope::inline datasets
