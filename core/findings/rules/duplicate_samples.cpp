#include "core/findings/evidence/hidden_repeats.h"
#include "core/findings/evidence/repeats.h"
#include "core/findings/evidence/statistics.h"
#include "core/findings/limits.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"

#include <algorithm>
#include <set>

namespace loaderscope::inline findings {
namespace {

/// An epoch delivers the same samples more than once: on several ranks, from several workers, or from one sampler.
class DuplicateSamplesRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        hidden_.observe(event, run);
        for (const LedgerEpoch* epoch : run.ledger.dueForReview()) review(*epoch, run.loaders);
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        hidden_.report(run, judgement.findings);
        for (const auto& [group, found] : found_) run.loaders.report(group, found.finding, judgement.findings);
        constexpr const char* incomparable =
            "a stream's samples hold objects that cannot be compared; yield arrays or text";
        judgement.gaps = run.ledger.gaps();
        if (reviewed_.empty()) {
            judgement.whyUndecided = judgement.gaps.empty() ? "no epoch has delivered a sample; run at least one batch"
                                                            : "no epoch is marked; annotate where each begins and ends";
        } else if (std::ranges::includes(withUnknownContent_, reviewed_)) {
            judgement.whyUndecided = incomparable;
        }
        for (const LoaderId group : withUnknownContent_)
            judgement.gaps.push_back({.why = incomparable, .loader = group});
        addGapOfAbsentRanks(run.catalog, judgement);
        return judgement;
    }

private:
    static constexpr double minOverlap = 0.5;
    /// A source that repeats itself more than this shares samples with others by chance.
    static constexpr double maxOwnRepeats = 0.05;

    using Sources = std::vector<SamplerRun>;
    struct Found {
        std::uint32_t epoch = 0;
        Finding finding;
    };

    static std::uint64_t byAsked(const LedgerEntry& entry) { return entry.asked; }
    static std::uint64_t byIdentity(const LedgerEntry& entry) { return entry.identity(); }
    static std::uint64_t byContent(const LedgerEntry& entry) { return entry.contentHash; }

    void review(const LedgerEpoch& epoch, const LoaderGroups& loaders) {
        if (epoch.entries > 0) reviewed_.insert(epoch.group);
        const auto known = found_.find(epoch.group);
        const bool isRevision = known != found_.end() && known->second.epoch == epoch.number;
        if (known != found_.end() && !isRevision && known->second.finding.severity != Severity::Note) return;
        std::optional<Finding> finding =
            loaders[epoch.group].declared.isStream ? inStream(epoch, loaders) : byIndex(epoch, loaders);
        if (isRevision) found_.erase(known);
        if (finding && (finding->severity != Severity::Note || !found_.contains(epoch.group)))
            found_.insert_or_assign(epoch.group, Found{epoch.number, std::move(*finding)});
    }

    static SamplerRun sourceOf(const LedgerPass& pass, bool needsContent = false) {
        SamplerRun source{&pass};
        for (const LedgerEntry& entry : pass.entries) {
            if (!entry.isSamplerPadding && (!needsContent || entry.contentHash != 0)) source.entries.push_back(&entry);
        }
        return source;
    }

    static Sources ranksOf(const LedgerEpoch& epoch, const LoaderGroups& loaders, bool needsContent) {
        Sources ranks;
        for (const LedgerPass* pass : epoch.rivals(loaders)) ranks.push_back(sourceOf(*pass, needsContent));
        return ranks;
    }

    static bool isShared(const Repeats& repeats, Repetition repetition) {
        const bool repeatsItself =
            repetition == Repetition::WithReplacement || shareOf(repeats.withinSources, repeats.total) > maxOwnRepeats;
        return repeats.anyInStep || (!repeatsItself && repeats.largestOverlap >= minOverlap);
    }

    /// The share of repeated samples whose copies all agree in `trait`.
    template <class Trait> static double agreementIn(const Repeats& repeats, Trait trait) {
        std::uint64_t agreeing = 0;
        std::uint64_t all = 0;
        repeats.forEach([&](std::span<const Repeats::Copy> copies) {
            ++all;
            agreeing += std::invoke(trait, copies.front().entry) == std::invoke(trait, copies.back().entry) ? 1 : 0;
        });
        return shareOf(agreeing, all);
    }

    std::optional<Finding> inStream(const LedgerEpoch& epoch, const LoaderGroups& loaders) {
        const event::LoaderCreated& declared = loaders[epoch.group].declared;
        Sources workers;
        for (const SamplerRun& rank : ranksOf(epoch, loaders, true)) {
            if (rank.entries.size() < rank.pass->entries.size() && declared.workers + declared.worldSize > 2)
                withUnknownContent_.insert(epoch.group);
            std::map<std::uint16_t, SamplerRun> byWorker;
            for (const LedgerEntry* entry : rank.entries)
                byWorker.try_emplace(entry->worker, SamplerRun{rank.pass}).first->second.entries.push_back(entry);
            for (auto& [worker, source] : byWorker) workers.push_back(std::move(source));
        }
        const Repeats repeats(workers, byContent);
        if (!isShared(repeats, declared.repetition)) return overlongStream(epoch, declared);

        bool betweenRanks = false;
        bool betweenWorkers = false;
        repeats.forEach([&](std::span<const Repeats::Copy> copies) {
            betweenRanks |= workers[copies.front().source].pass != workers[copies.back().source].pass;
            betweenWorkers |= copies[0].source != copies[1].source &&
                              workers[copies[0].source].pass == workers[copies[1].source].pass;
        });
        Finding finding = describe(epoch, workers, repeats);
        finding.title = fmt::format("{} yield the same samples", !betweenRanks    ? "Workers"
                                                                 : betweenWorkers ? "Workers and ranks"
                                                                                  : "Ranks");
        finding.fix = betweenRanks ? "in __iter__, take only the share of this rank and of get_worker_info().id"
                                   : "in __iter__, take only the share of get_worker_info().id";
        finding.figures.push_back(
            {"In common, by content", withThreshold(formatPercent(repeats.largestOverlap), formatPercent(minOverlap))});
        if (!betweenWorkers && loaders.evaluates(epoch.group)) finding.severity = Severity::Note;
        return finding;
    }

    /// Needs no identities, so it sees through augmentation.
    static std::optional<Finding> overlongStream(const LedgerEpoch& epoch, const event::LoaderCreated& declared) {
        for (const auto& [loader, pass] : epoch.passes) {
            const std::uint64_t length = pass.start.samples.value_or(0);
            const std::uint64_t dropped = declared.dropLast && declared.batchSize > 0 ? length % declared.batchSize : 0;
            // The length of a stream of ready-made batches may count either those or their samples.
            const std::uint64_t overlong = declared.workers * (length - dropped);
            const bool isOverlong = pass.samples == overlong || (declared.batchSize == 0 && pass.batches == overlong);
            if (declared.workers < 2 || length == dropped || !pass.isComplete() || !isOverlong) continue;
            return Finding{.title = "Each worker yields a whole epoch",
                           .message = fmt::format("Epoch {} delivers {}, which is the dataset's length of {} once for "
                                                  "each of its {} workers.",
                                                  epoch.number, formatCount(pass.samples, "sample"),
                                                  formatCount(length), declared.workers),
                           .fix = "in __iter__, take only the share of get_worker_info().id",
                           .figures = {{"Delivered", withThreshold(formatCount(pass.samples), formatCount(length))}},
                           .at = pass.latest};
        }
        return std::nullopt;
    }

    static std::optional<Finding> byIndex(const LedgerEpoch& epoch, const LoaderGroups& loaders) {
        std::optional<Finding> finding = epoch.passes.size() > 1 ? betweenRanks(epoch, loaders) : std::nullopt;
        for (const auto& [loader, pass] : epoch.passes) {
            if (!finding) finding = withinRank(epoch, pass, loaders[loader].declared);
        }
        return finding;
    }

    static std::optional<Finding> betweenRanks(const LedgerEpoch& epoch, const LoaderGroups& loaders) {
        const LoaderGroups::Member& first = loaders[epoch.group];
        const event::LoaderCreated& declared = first.declared;
        const bool isOneDataset = epoch.isOfOneDataset(loaders);
        const Sources ranks = ranksOf(epoch, loaders, !isOneDataset);
        const Repeats repeats(ranks, isOneDataset ? byIdentity : byContent);
        const bool isByChance =
            !isOneDataset || declared.repetition == Repetition::WithReplacement || repeats.withinSources > 0;
        if (repeats.betweenSources == 0 || (isByChance && !isShared(repeats, declared.repetition))) return std::nullopt;
        // Repeated augmentation gives each sample to a few ranks in the same step.
        if (declared.repetition == Repetition::Custom && declared.shards && !repeats.anyInStep &&
            agreementIn(repeats, &LedgerEntry::batch) > 0.9 && repeats.largestOverlap >= minOverlap)
            return std::nullopt;

        Finding finding = describe(epoch, ranks, repeats);
        const std::uint64_t evenedTo = declared.repetition == Repetition::Custom ? ranks[0].pass->largestBatch : 1;
        if (repeats.betweenSources < evenedTo * declared.worldSize && 2 * repeats.betweenSources < repeats.distinct) {
            if (!loaders.evaluates(epoch.group)) return std::nullopt;
            finding.severity = Severity::Note;
            finding.title = "Evaluation counts some samples twice";
            finding.fix = "the sampler repeats samples to even out the ranks; leave those out of the metrics";
            return finding;
        }
        // Alike as the datasets look, each rank may have data of its own behind the same indices.
        const bool isOtherData = agreementIn(repeats, &LedgerEntry::contentHash) < 0.5 && !first.drawsRandomNumbers;
        if (isOtherData && !declared.shards) return std::nullopt;
        finding.title = "Ranks read the same samples";
        finding.fix = declared.shards ? "give the sampler this process's global rank, and the same seed on every rank"
                                      : "give the loader a DistributedSampler, and call its set_epoch() in each epoch";
        if (!declared.shards && loaders.evaluates(epoch.group)) finding.severity = Severity::Note;
        return finding;
    }

    static std::optional<Finding> withinRank(const LedgerEpoch& epoch, const LedgerPass& pass,
                                             const event::LoaderCreated& declared) {
        if (declared.repetition == Repetition::WithReplacement) return std::nullopt;
        const Sources one{sourceOf(pass)};
        const Repeats repeats(one, byAsked);
        if (repeats.withinSources == 0) return std::nullopt;
        Finding finding = describe(epoch, one, repeats);
        finding.title = "The sampler repeats samples within an epoch";
        finding.fix = "check the bounds of the sampler's slices, and that it draws without replacement";
        if (declared.repetition == Repetition::AtMostOnce) return finding;

        // An endless sampler goes round, and many fill up their last batch.
        const bool goesRound = !pass.isComplete() && repeats.distinct == declared.datasetSize;
        const bool fillsUp = std::ranges::all_of(repeats.copies, [&](const Repeats::Copy& copy) {
            return (&copy == repeats.copies.data() || copy.identity != (&copy - 1)->identity) ||
                   copy.entry->batch + 1 == pass.batches;
        });
        if (goesRound || (fillsUp && repeats.withinSources < pass.largestBatch)) return std::nullopt;
        const bool promisesMore = pass.start.samples > declared.datasetSize;
        const bool looksMeant = repeats.mostCopies > 2 || repeats.copies.size() == repeats.total;
        if (promisesMore || looksMeant || !pass.isComplete()) {
            finding.severity = Severity::Note;
            finding.message += " If it oversamples on purpose, all is well.";
        }
        return finding;
    }

    static std::string placeOf(const Repeats::Copy& copy, const Sources& sources, bool hasRanks) {
        const LedgerEntry& entry = *copy.entry;
        return fmt::format("in batch {}{}{}", entry.batch,
                           hasRanks ? fmt::format(" of rank {}", sources[copy.source].pass->rank) : "",
                           entry.worker == LedgerEntry::noWorker ? "" : fmt::format(" from worker {}", entry.worker));
    }

    static Finding describe(const LedgerEpoch& epoch, const Sources& sources, const Repeats& repeats) {
        Finding finding{.figures = {{"Distinct", fmt::format("{} of {} ({})", formatCount(repeats.distinct),
                                                             formatCount(repeats.total),
                                                             formatPercent(shareOf(repeats.distinct, repeats.total)))},
                                    {"Most copies", withThreshold(formatCount(repeats.mostCopies), "2")}}};
        std::span<const Repeats::Copy> earliest;
        repeats.forEach([&](std::span<const Repeats::Copy> copies) {
            const LedgerEntry& entry = *copies.front().entry;
            if (finding.samples.size() < maxListedSamples) finding.samples.push_back(entry.sample);
            if (earliest.empty() || entry.sample < earliest.front().entry->sample) earliest = copies;
        });
        std::ranges::sort(finding.samples);
        const LedgerPass& pass = *sources[earliest.front().source].pass;
        const bool hasRanks = epoch.passes.size() > 1;
        finding.message =
            fmt::format("Epoch {} delivers {}, of which only {} are distinct. For one, {} comes {} and "
                        "again {}.",
                        epoch.number, formatCount(repeats.total, "sample"), formatCount(repeats.distinct),
                        pass.nameOf(*earliest.front().entry), placeOf(earliest.front(), sources, hasRanks),
                        placeOf(earliest.back(), sources, hasRanks));
        finding.at = pass.latest;
        return finding;
    }

    HiddenRepeats hidden_;
    std::map<LoaderId, Found> found_;
    std::set<LoaderId> reviewed_;
    std::set<LoaderId> withUnknownContent_;
};

}  // namespace

extern const FindingKind duplicateSamplesKind{.name = "duplicate-samples",
                                              .makeRule = makeRule<DuplicateSamplesRule>,
                                              .needs = Evidence::Batches | Evidence::Samples,
                                              .alsoUses = Evidence::Contents,
                                              .shownIn = ShownIn::SampleRepeats};

}  // namespace loaderscope::inline findings
