#include "core/findings/evidence/resume_check.h"

#include "core/findings/rule.h"
#include "core/findings/wording.h"

#include <algorithm>
#include <unordered_set>

namespace loaderscope::inline findings {
namespace {

/// The part of an epoch that a checkpoint had been trained on, through any resumes in that epoch.
struct Progress {
    bool isAtEpochEnd() const { return hasRunOut || batches == 0 || (promisedBatches && batches >= *promisedBatches); }
    bool goesRound() const { return 20 * distinct.size() < 19 * samples; }

    std::unordered_set<std::uint64_t> distinct;
    std::uint64_t samples = 0;
    std::uint64_t batches = 0;
    std::optional<std::uint64_t> promisedBatches;
    std::optional<std::uint64_t> promisedSamples;
    bool hasRunOut = false;
};

Progress progressAt(const Checkpoints::Saved& saved, const Checkpoints& all, int resumesLeft = 16) {
    const TrainedPass& pass = *saved.pass;
    Progress progress;
    const Checkpoints::Saved* origin = pass.resumedFrom ? all.find(*pass.resumedFrom, pass.declared.rank) : nullptr;
    if (origin && origin->pass != saved.pass && resumesLeft > 0) progress = progressAt(*origin, all, resumesLeft - 1);
    if (progress.isAtEpochEnd()) {
        progress = {};
        // It is not known how much of its epoch such a pass had behind it.
        if (!pass.resumedFrom || origin) {
            progress.promisedBatches = pass.start.batches;
            progress.promisedSamples = pass.start.samples;
            if (!pass.start.samples && pass.declared.worldSize <= 1)
                progress.promisedSamples = pass.declared.datasetSize;
        }
    }
    const std::span<const std::uint64_t> trained = pass.firstBatches(saved.batches);
    progress.distinct.insert(trained.begin(), trained.end());
    progress.samples += trained.size();
    progress.batches += saved.batches;
    progress.hasRunOut = (pass.isComplete && saved.batches == pass.batches()) ||
                         (progress.promisedSamples && progress.distinct.size() >= *progress.promisedSamples);
    return progress;
}

/// A loop with a fixed number of steps for each epoch leaves every pass at the same place.
bool endsEpochsEarly(const Checkpoints::Saved& saved, const TrainedPass& after) {
    const TrainedPass& before = *saved.pass;
    return (before.batches() == saved.batches && (before.isFollowed || before.batchesOfPassBefore == saved.batches)) ||
           (after.isFollowed && !after.isComplete && after.batches() == saved.batches);
}

/// Whether the batches that ought to finish the epoch repeat its start.
bool repeats(const Progress& progress, const TrainedPass& before, const TrainedPass& after) {
    constexpr std::size_t openingSamples = 32;
    constexpr std::size_t minRepeats = 4;
    const auto countOld = [&](std::span<const std::uint64_t> samples) {
        return static_cast<std::size_t>(
            std::ranges::count_if(samples, [&](std::uint64_t sample) { return progress.distinct.contains(sample); }));
    };
    const std::size_t opening = std::min({openingSamples, after.samples.size(), progress.samples});
    if (after.declared.repetition == Repetition::WithReplacement) {
        return 2 * opening >= openingSamples && opening <= before.samples.size() &&
               std::equal(after.samples.begin(), after.samples.begin() + std::ptrdiff_t(opening),
                          before.samples.begin());
    }
    if (progress.goesRound()) return false;
    // Without a length, later repeats may be the next epoch's.
    if (!progress.promisedBatches)
        return opening >= minRepeats && 2 * countOld(std::span(after.samples).first(opening)) > opening;
    // Ranks fill up their last batch with samples from the start.
    const std::uint64_t left = *progress.promisedBatches - progress.batches - (after.declared.worldSize > 1 ? 1 : 0);
    return countOld(after.firstBatches(left)) >= std::max(minRepeats, after.batchEnds.front());
}

std::string fixFor(const event::LoaderCreated& declared) {
    return declared.isStream
               ? "save the stream's position, and have __iter__ start from it; StatefulDataLoader calls the dataset's "
                 "state_dict() and load_state_dict() for that"
               : "save and load the loader's state too, with torchdata's StatefulDataLoader; or keep the epoch's "
                 "order and skip the batches that are done, as accelerate's skip_first_batches does";
}

Finding describe(const Checkpoints::Resume& resume, const Progress& progress, bool isRepeating) {
    const TrainedPass& after = *resume.pass;
    Finding finding{.fix = fixFor(after.declared), .sites = {{"Resumed", resume.at}}};
    std::unordered_set<std::uint64_t> fresh;
    std::uint64_t again = 0;
    std::optional<std::size_t> firstAgain;
    for (std::size_t at = 0; at < after.samples.size(); ++at) {
        if (!progress.distinct.contains(after.samples[at])) {
            fresh.insert(after.samples[at]);
            continue;
        }
        ++again;
        firstAgain = firstAgain.value_or(at);
        if (!after.declared.isStream && finding.samples.size() < Rule::maxListedSamples)
            finding.samples.push_back(after.samples[at]);
    }
    const auto firstWrong = static_cast<std::size_t>(
        std::ranges::upper_bound(after.batchEnds, isRepeating ? firstAgain.value_or(0) : 0) - after.batchEnds.begin());
    finding.at = after.batchMoments[firstWrong];
    finding.title =
        isRepeating ? "After a resume, samples are trained on again" : "After a resume, samples are skipped";
    finding.message =
        fmt::format("The checkpoint was saved {} into an epoch.", formatCount(progress.batches, "batch", "batches"));
    finding.message +=
        isRepeating ? fmt::format(" From batch {} after it is loaded, {} that it had been trained on come again.",
                                  firstWrong, formatCount(again, "sample"))
                    : fmt::format(" After it is loaded the epoch runs out in {}, where {} were left.",
                                  formatCount(after.batches(), "batch", "batches"),
                                  formatCount(progress.promisedBatches.value_or(0) - progress.batches));
    std::string absent = "not known, since the epoch's length is not";
    if (const std::optional<std::uint64_t> all = progress.promisedSamples) {
        const std::uint64_t never = *all - std::min<std::uint64_t>(*all, progress.distinct.size() + fresh.size());
        absent = fmt::format("{} of {}", formatCount(never), formatCount(*all));
        if (never > 0)
            finding.message += fmt::format(" {} of the epoch's samples do not come in it.", formatCount(never));
    }
    finding.figures = {{"Trained on twice", formatCount(again)}, {"Left out of the epoch", absent}};
    return finding;
}

}  // namespace

ResumeCheck checkResume(const Checkpoints::Resume& resume, const Checkpoints& earlier) {
    const TrainedPass& after = *resume.pass;
    if (resume.checkpoint == 0) return {{}, "training resumes from a state that did not come from torch.load"};
    const Checkpoints::Saved* saved = resume.saved ? &*resume.saved : nullptr;
    if (!saved)
        return {{}, "the checkpoint was not saved in this run; use `loaderscope compare` with the run that saved it"};
    const TrainedPass& before = *saved->pass;
    if (saved->isAmbiguous) return {{}, "several checkpoints are alike, so it is not known which was loaded"};
    if (!before.isKnown || !after.isKnown) return {{}, "the samples around the checkpoint could not be told apart"};
    if (before.declared.name != after.declared.name || before.declared.isStream != after.declared.isStream ||
        before.declared.worldSize != after.declared.worldSize || before.batchEnds.front() != after.batchEnds.front() ||
        (before.declared.datasetSize && after.declared.datasetSize &&
         before.declared.datasetSize != after.declared.datasetSize))
        return {{}, "training resumes with another dataset, batch size or number of ranks"};

    const Progress progress = progressAt(*saved, earlier);
    if (progress.isAtEpochEnd() || endsEpochsEarly(*saved, after)) return {};
    if (repeats(progress, before, after)) return {describe(resume, progress, true)};
    if (after.isComplete && progress.promisedBatches && progress.batches + after.batches() < *progress.promisedBatches)
        return {describe(resume, progress, false)};
    return {};
}

}  // namespace loaderscope::inline findings
