#include "core/findings/evidence/hidden_repeats.h"

#include "core/findings/evidence/statistics.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace loaderscope::inline findings {
namespace {

constexpr std::uint64_t minDistinctValues = 20;

Finding describeOverwriting(const event::SampleOverwritten& overwritten, const RunSoFar& run) {
    const Moment& now = run.state.now;
    return {.severity = Severity::Error,
            .title = "Each sample overwrites the ones before it",
            .message = fmt::format("Sample {} is loaded into the memory that holds sample {} of the same batch. By the "
                                   "time they are collated, both have the later one's values.",
                                   overwritten.sample, overwritten.earlier),
            .fix = "return a copy of the buffer, or make a new one for each sample",
            .sites = {stageSite(run.catalog, overwritten.loader, "Read", {now.sequence, now.timeNs})},
            .samples = {overwritten.earlier, overwritten.sample},
            .at = now};
}

/// Different indices give the same values.
std::optional<Finding> equalValues(const LedgerPass& pass) {
    std::unordered_map<std::uint64_t, std::uint32_t> valuesOf;
    std::unordered_set<std::uint32_t> distinct;
    for (const LedgerEntry& entry : pass.entries) {
        if (entry.valuesHash == 0) return std::nullopt;
        if (valuesOf.emplace(entry.sample, entry.valuesHash).second) distinct.insert(entry.valuesHash);
    }
    if (valuesOf.size() < 2 * minDistinctValues || 2 * distinct.size() > valuesOf.size() ||
        (distinct.size() > 1 && distinct.size() < minDistinctValues))
        return std::nullopt;
    // `index % length` makes an epoch longer on purpose.
    const bool goesRound = std::ranges::all_of(valuesOf, [&](const auto& sample) {
        const auto next = valuesOf.find(sample.first + distinct.size());
        return next == valuesOf.end() || next->second == sample.second;
    });
    if (goesRound && distinct.size() > 1) return std::nullopt;
    return Finding{
        .severity = Severity::Note,
        .title = "Different indices give the same values",
        .message = fmt::format("Epoch {} reads {}, which hold only {}. If the dataset repeats samples on "
                               "purpose, all is well.",
                               pass.start.epoch, formatCount(valuesOf.size(), "index", "indices"),
                               formatCount(distinct.size(), "distinct sample")),
        .fix = "check that __getitem__ uses its index, and that the list of files has no duplicates",
        .figures = {{"Distinct", withThreshold(formatPercent(shareOf(distinct.size(), valuesOf.size())), "50%")}},
        .at = pass.latest};
}

/// In a stream that draws with replacement, each worker gives as many samples as there are.
std::optional<Finding> epochForEachWorker(const LedgerPass& pass, const LedgerPass* before, std::uint32_t workers) {
    // With fewer draws than this, a sound epoch too may meet so few shards by chance.
    constexpr std::uint32_t minWorkersInAll = 4;
    if (workers < 2 || workers * (before ? 2 : 1) < minWorkersInAll || !pass.isWhole()) return std::nullopt;
    std::unordered_set<std::uint64_t> distinct;
    for (const LedgerPass* one : {&pass, before ? before : &pass}) {
        for (const LedgerEntry& entry : one->entries) distinct.insert(entry.contentHash);
    }
    const double rounds = shareOf(pass.samples, distinct.size() * workers);
    if (distinct.contains(0) || distinct.size() < minDistinctValues || rounds < 0.95 || rounds > 1.5)
        return std::nullopt;
    return Finding{.title = "Each worker yields a whole epoch",
                   .message = fmt::format("Epoch {} delivers {} from a set of {}: as many from each of its {} workers.",
                                          pass.start.epoch, formatCount(pass.samples, "sample"),
                                          formatCount(distinct.size()), workers),
                   .fix = "each worker applies the dataset's with_epoch(), so divide that by the number of workers, or "
                          "call it on a WebLoader",
                   .figures = {{"Delivered", withThreshold(formatCount(pass.samples), formatCount(distinct.size()))}},
                   .at = pass.latest};
}

}  // namespace

void HiddenRepeats::observe(const Event& event, const RunSoFar& run) {
    if (const auto* overwritten = event.as<event::SampleOverwritten>())
        keep(overwritten->loader, describeOverwriting(*overwritten, run));
    // Only by the next pass has a batch that was read ahead been delivered.
    if (const auto* began = event.as<event::EpochBegan>()) {
        if (const LedgerPass* pass =
                run.ledger.findPass(run.loaders[began->loader].group, began->loader, began->epoch - 1))
            followStreak(*pass, run);
    }
    for (const LedgerEpoch* epoch : run.ledger.dueForReview()) {
        for (const auto& [id, pass] : epoch->passes) {
            const event::LoaderCreated& declared = run.loaders[id].declared;
            if (!pass.isComplete() || found_.contains(id)) continue;
            if (!declared.isStream && run.loaders.isTrainedOn(id)) keep(id, equalValues(pass));
            if (declared.isStream && declared.repetition == Repetition::WithReplacement)
                keep(id, epochForEachWorker(pass, run.ledger.findPass(epoch->group, id, epoch->number - 1),
                                            declared.workers));
        }
    }
}

void HiddenRepeats::followStreak(const LedgerPass& pass, const RunSoFar& run) {
    constexpr std::uint64_t minPasses = 10;
    const LoaderGroups::Member& loader = run.loaders[pass.start.loader];
    Streak& streak = streaks_[pass.start.loader];
    std::vector<std::uint64_t> samples;
    if (pass.batches == 1 && !pass.isComplete()) {
        for (const LedgerEntry& entry : pass.entries)
            samples.push_back(loader.declared.isStream ? entry.contentHash : entry.sample);
    }
    const bool isKnown = !samples.empty() && (!loader.declared.isStream || samples.front() != 0);
    streak.passes = isKnown && samples == streak.samples ? streak.passes + 1 : 1;
    streak.samples = std::move(samples);
    // A batch that holds all of the data is its whole epoch.
    if (streak.passes < minPasses || loader.trainedBatches < streak.passes ||
        loader.declared.datasetSize == pass.samples)
        return;
    found_.insert_or_assign(
        pass.start.loader,
        Finding{.title = "Every step trains on the first batch",
                .message = fmt::format("The loop begins a new pass {} in a row, and each time takes only its first "
                                       "batch. So the model sees the same {}.",
                                       formatTimes(streak.passes), formatCount(pass.samples, "sample")),
                .fix = "make the iterator once, outside the loop; next(iter(loader)) starts over each time",
                .figures = {{"Passes alike", withThreshold(formatCount(streak.passes), formatCount(minPasses))}},
                .samples = loader.declared.isStream ? std::vector<std::uint64_t>() : streak.samples,
                .at = pass.latest});
}

void HiddenRepeats::keep(LoaderId loader, std::optional<Finding> finding) {
    if (finding) found_.try_emplace(loader, *std::move(finding));
}

void HiddenRepeats::report(const RunSoFar& run, std::vector<Finding>& findings) const {
    for (const auto& [loader, finding] : found_) run.loaders.report(loader, finding, findings);
}

}  // namespace loaderscope::inline findings
