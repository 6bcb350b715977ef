#include "core/findings/evidence/statistics.h"
#include "core/findings/limits.h"
#include "core/findings/pace/load_profile.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <algorithm>

namespace loaderscope::inline findings {
namespace {

/// A few samples, or one worker, are so slow that the loop waits for them.
///
/// Times come from the wall clock, so any sample can look slow once on a busy machine. One is blamed only if it is slow
/// on most visits, its size explains the time, or its thread is known to have had a core. Otherwise a long pause is a
/// note.
class StragglerRule final : public Rule {
public:
    void observe(const Event&, const RunSoFar& run) override {
        if (const Delivery* delivery = run.deliveries.now())
            add(*delivery, run, loaders_[delivery->batch.start.loader]);
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        std::uint64_t mostTimed = 0;
        std::vector<Coverage::Gap> unjudged;
        for (const auto& [id, loader] : loaders_) {
            mostTimed = std::max(mostTimed, loader.timedBatches);
            if (loader.timedBatches < minBatches) {
                unjudged.push_back({.why = tooFew(minBatches), .loader = id});
                continue;
            }
            if (loader.sampleNs.count() == 0)
                unjudged.push_back({.why = "samples are not timed one by one", .loader = id});
            std::optional<Finding> finding = blameSamples(loader, Severity::Warning, run.catalog);
            const std::string& passing = run.loaders[id].declared.howToPassSlowBatches;
            if (finding && !passing.empty()) finding->fix += "; or " + passing;
            if (!finding) finding = blameWorker(loader);
            if (!finding) finding = blameSamples(loader, Severity::Note, run.catalog);
            if (!finding) finding = blamePauses(loader, run.catalog);
            if (finding)
                run.loaders.report(id, std::move(*finding), judgement.findings);
            else if (shareOf(loader.forgottenNs, loader.loopNs) >= minBlockedShare)
                judgement.gaps.push_back(
                    {.why = "too many samples were slow once to see whether they are slow again", .loader = id});
        }
        addGapsIfWaitedFor(std::move(unjudged), minBlockedShare, run, judgement);
        if (mostTimed < minBatches)
            judgement.whyUndecided = tooShort(mostTimed, minBatches, "unpaused batches after warm-up");
        return judgement;
    }

private:
    static constexpr std::uint64_t minBatches = 20;
    static constexpr std::uint64_t minSlowNs = 50'000'000;
    static constexpr std::uint64_t minUnexplainedNs = 500'000'000;
    /// One shorter pause may be a garbage collection.
    static constexpr std::uint64_t minLoneNs = 300'000'000;
    static constexpr std::uint64_t minProvenVisits = 3;
    static constexpr double minSampleRatio = 10;
    static constexpr double minSizeRatio = 5;
    static constexpr double minWorkerRatio = 2;
    /// Sharing a core with one other program already makes a worker twice as slow.
    static constexpr double certainWorkerRatio = 3;
    static constexpr std::uint64_t minWorkerSampleNs = 1'000'000;
    static constexpr double minBlockedShare = 0.05;
    static constexpr std::size_t maxSuspects = 256;

    struct Suspect {
        bool isCertain(std::uint64_t provenVisits) const {
            if (hadACore && (work.totalNs >= minLoneNs || provenVisits >= minProvenVisits)) return true;
            return slowVisits > fastVisits && (slowVisits > 1 || sizeExplains);
        }

        std::uint64_t slowVisits = 0;
        std::uint64_t fastVisits = 0;
        std::uint64_t blockedNs = 0;
        bool sizeExplains = false;
        bool hadACore = false;
        std::string key;
        // Of its slowest visit.
        BatchRecord::Work work;
        std::uint64_t bytes = 0;
        event::BatchBegan batch;
        Moment delivered;
        LoadProfile profile;
    };
    /// The times that a library stopped, whichever sample was at hand.
    struct Pauses {
        std::uint64_t count = 0;
        std::uint64_t blockedNs = 0;
        // Of the longest.
        std::uint64_t longestNs = 0;
        std::string_view what;
        LoadProfile profile;
        BatchId batch{};
        Moment delivered;
    };
    struct Worker {
        RunningQuantiles sampleNs;
        std::uint64_t waitNs = 0;
        std::uint64_t longestWaitNs = 0;
        BatchId longestWaitFor{};
        Moment longestWaitEnded;
    };
    struct Loader {
        RunningQuantiles sampleNs;
        RunningQuantiles sampleBytes;
        std::uint64_t timedBatches = 0;
        std::uint64_t provenVisits = 0;  ///< Slow, though their thread had a core.
        std::uint64_t loopNs = 0;
        std::map<std::uint64_t, Suspect> suspects;
        std::uint64_t forgottenNs = 0;  ///< The waiting that suspects caused who have made room for others.
        std::uint64_t forgottenCertainNs = 0;
        std::map<std::uint32_t, Worker> workers;
        Pauses pauses;
    };

    static void add(const Delivery& delivery, const RunSoFar& run, Loader& loader) {
        const Moment& now = run.state.now;
        const BatchRecord& batch = delivery.batch;
        Worker* worker = delivery.timed && batch.start.worker ? &loader.workers[*batch.start.worker] : nullptr;
        // Time without a core is known only for the whole batch, so its samples share what remains.
        const std::uint64_t ownSampleNs = batch.ownNs() / std::max<std::size_t>(batch.samples.size(), 1);
        for (const auto& [slot, sample] : batch.samples) {
            const auto work = batch.work.find(sample.index);
            if (work == batch.work.end()) continue;
            loader.sampleNs.add(work->second.totalNs);
            loader.sampleBytes.add(std::max(sample.storedBytes, batch.dataBytesIn(slot)));
            if (worker) worker->sampleNs.add(batch.queuedNs ? ownSampleNs : work->second.totalNs);
        }
        examineSamples(delivery, run, loader);
        if (!delivery.timed) return;
        ++loader.timedBatches;
        loader.loopNs += delivery.loopNs;
        if (!worker) return;
        worker->waitNs += delivery.ownWaitNs;
        if (delivery.ownWaitNs <= worker->longestWaitNs) return;
        worker->longestWaitNs = delivery.ownWaitNs;
        worker->longestWaitFor = batch.start.batch;
        worker->longestWaitEnded = now;
    }

    /// What a library was doing for most of a slow sample's time, if that has nothing to do with the sample.
    static std::string_view pauseOfLibrary(const BatchRecord& batch, std::uint64_t sample, const LoadProfile& profile,
                                           const RunSoFar& run) {
        double importingNs = 0;
        double inLibraryNs = 0;
        for (const auto& [key, time] : profile.stacks()) {
            const StackFrame* site = run.catalog.site(key.second);
            importingNs += isInImport(run.catalog, key.second) ? time.totalNs() : 0;
            inLibraryNs += site && !site->isUser ? time.totalNs() : 0;
        }
        const double halfNs = profile.total().totalNs() / 2;
        if (importingNs > halfNs) return "a module is imported";
        if (inLibraryNs > halfNs && run.loaders[batch.start.loader].declared.isStream)
            return "the stream's library opens a shard or fills a buffer";
        const auto slowest =
            std::ranges::max_element(batch.work, {}, [](const auto& entry) { return entry.second.totalNs; });
        const bool computes =
            profile.stacks().empty() || profile.total().mainActivity() != ThreadActivity::WaitingForIo;
        return batch.hadFullCollection && computes && slowest->first == sample
                   ? "Python's garbage collector goes through all objects"
                   : "";
    }

    static std::optional<Finding> blamePauses(const Loader& loader, const Catalog& catalog) {
        const Pauses& pauses = loader.pauses;
        if (pauses.count < 2 || shareOf(pauses.blockedNs, loader.loopNs) < minBlockedShare) return std::nullopt;
        Finding finding{.severity = Severity::Note,
                        .title = "A library's pauses hold up the loop",
                        .message = fmt::format("Loading stops {}, for up to {}, while {}. No sample is to blame.",
                                               formatTimes(pauses.count), durationOf(pauses.longestNs), pauses.what),
                        .fix = "prefetch deeper, or use more workers, so that the loop does not wait for a pause",
                        .figures = {blockedFigure(pauses.blockedNs, loader)},
                        .at = pauses.delivered,
                        .batch = pauses.batch};
        blameLines(pauses.profile, catalog, finding);
        return finding;
    }

    static void examineSamples(const Delivery& delivery, const RunSoFar& run, Loader& loader) {
        const Moment& now = run.state.now;
        const BatchRecord& batch = delivery.batch;
        const std::uint64_t medianNs = loader.sampleNs.median();
        std::uint64_t unclaimedWaitNs = delivery.timed || !delivery.steady ? delivery.ownWaitNs : 0;
        for (const auto& [slot, sample] : batch.samples) {
            const auto found = batch.work.find(sample.index);
            if (found == batch.work.end()) continue;
            BatchRecord::Work work = found->second;
            work.totalNs -= std::min(work.totalNs, batch.queuedNs.value_or(0));
            // Early on, only a long pause counts, and not that of a worker which opens its files.
            const bool isBeyondWarmUp =
                batch.queuedNs && work.totalNs >= minUnexplainedNs && !(batch.isWorkersFirst && slot == 0);
            if (!delivery.steady && !isBeyondWarmUp) continue;
            if (work.totalNs < minSlowNs || work.totalNs < minSampleRatio * medianNs) {
                if (const auto known = loader.suspects.find(sample.index); known != loader.suspects.end())
                    ++known->second.fastVisits;
                continue;
            }
            const std::uint64_t blockedNs = std::min(unclaimedWaitNs, work.totalNs - medianNs);
            unclaimedWaitNs -= blockedNs;
            LoadProfile profile;
            profile.add(batch, sample.index);
            if (const std::string_view what = pauseOfLibrary(batch, sample.index, profile, run); !what.empty()) {
                Pauses& pauses = loader.pauses;
                ++pauses.count;
                pauses.blockedNs += blockedNs;
                if (work.totalNs > pauses.longestNs)
                    pauses = {pauses.count,       pauses.blockedNs,  work.totalNs, what,
                              std::move(profile), batch.start.batch, now};
                continue;
            }
            Suspect* suspect = noteSlowVisit(sample.index, loader);
            suspect->profile.add(profile);
            suspect->blockedNs += blockedNs;
            suspect->hadACore = batch.queuedNs.has_value();
            loader.provenVisits += suspect->hadACore ? 1 : 0;
            if (work.totalNs <= suspect->work.totalNs) continue;
            suspect->bytes = std::max(sample.storedBytes, batch.dataBytesIn(slot));
            const double sizeRatio = shareOf(suspect->bytes, loader.sampleBytes.median());
            suspect->sizeExplains |=
                sizeRatio >= minSizeRatio && shareOf(work.totalNs, medianNs) <= minSizeRatio * sizeRatio;
            suspect->work = std::move(work);
            suspect->key = sample.key;
            suspect->batch = batch.start;
            suspect->delivered = now;
        }
    }

    static Suspect* noteSlowVisit(std::uint64_t sample, Loader& loader) {
        if (!loader.suspects.contains(sample) && loader.suspects.size() == maxSuspects) {
            const auto least =
                std::ranges::min_element(loader.suspects, {}, [](const auto& entry) { return entry.second.blockedNs; });
            loader.forgottenNs += least->second.blockedNs;
            if (least->second.isCertain(loader.provenVisits)) loader.forgottenCertainNs += least->second.blockedNs;
            loader.suspects.erase(least);
        }
        Suspect& suspect = loader.suspects[sample];
        ++suspect.slowVisits;
        return &suspect;
    }

    static FindingFigure blockedFigure(std::uint64_t blockedNs, const Loader& loader) {
        return {"Waiting caused", withThreshold(fmt::format("{}, {} of the loop", durationOf(blockedNs),
                                                            formatPercent(shareOf(blockedNs, loader.loopNs))),
                                                formatPercent(minBlockedShare))};
    }

    static std::optional<Finding> blameSamples(const Loader& loader, Severity severity, const Catalog& catalog) {
        std::multimap<std::uint64_t, std::uint64_t, std::greater<>> byBlockedNs;
        std::uint64_t blockedNs = loader.forgottenCertainNs;
        for (const auto& [sample, suspect] : loader.suspects) {
            if (!suspect.isCertain(loader.provenVisits) &&
                (severity != Severity::Note || suspect.work.totalNs < minUnexplainedNs))
                continue;
            byBlockedNs.emplace(suspect.blockedNs, sample);
            blockedNs += suspect.blockedNs;
        }
        if (byBlockedNs.empty() || shareOf(blockedNs, loader.loopNs) < minBlockedShare) return std::nullopt;

        std::vector<std::uint64_t> samples;
        for (const auto& [ns, sample] : byBlockedNs) samples.push_back(sample);
        const Suspect& worst = loader.suspects.at(samples.front());
        const std::string time = durationOf(worst.work.totalNs);
        const std::string median = durationOf(loader.sampleNs.median());
        Finding finding{
            .severity = severity,
            .title = samples.size() == 1 ? fmt::format("Sample {} holds up the loop", samples.front())
                                         : formatCount(samples.size(), "slow sample") + " hold up the loop",
            .message =
                fmt::format("Sample {} takes {} where most take {}, mainly in the {} stage. It was slow {}. The "
                            "loop waits {} for {}.",
                            samples.front(), time, median, worst.work.slowestStage, formatTimes(worst.slowVisits),
                            durationOf(blockedNs), listSamples(samples, samples.size())),
            .fix = "shrink or preprocess the slow samples, or prefetch deeper so that the loop does not wait for them",
            .figures = {{"Slowest sample", withThreshold(time, fmt::format("{} and {}× the median",
                                                                           durationOf(minSlowNs), minSampleRatio))},
                        {"Median sample", median},
                        {"Its size", fmt::format("{} (median {})", formatBytes(worst.bytes),
                                                 formatBytes(loader.sampleBytes.median()))},
                        blockedFigure(blockedNs, loader)},
            .sites = {stageSite(catalog, worst.batch.loader, worst.work.slowestStage, worst.work.slowestEnded)},
            .samples = samples,
            .at = worst.delivered,
            .batch = worst.batch.batch};
        LoadProfile profile;
        for (const std::uint64_t sample : samples) profile.add(loader.suspects.at(sample).profile);
        blameLines(profile, catalog, finding);
        if (!worst.key.empty()) finding.figures.push_back({"Its key", worst.key});
        if (worst.batch.worker) finding.figures.push_back({"Worker", formatCount(*worst.batch.worker)});
        return finding;
    }

    static std::optional<Finding> blameWorker(const Loader& loader) {
        std::multimap<std::uint64_t, std::uint32_t, std::greater<>> byMedianNs;
        for (const auto& [number, worker] : loader.workers) byMedianNs.emplace(worker.sampleNs.median(), number);
        if (byMedianNs.size() < 2) return std::nullopt;
        const auto [medianNs, number] = *byMedianNs.begin();
        const std::uint64_t peersNs = std::next(byMedianNs.begin())->first;
        const Worker& worker = loader.workers.at(number);
        const double ratio = shareOf(medianNs, peersNs);
        const std::uint64_t blockedNs = std::min(worker.waitNs, (medianNs - peersNs) * worker.sampleNs.count());
        if (medianNs < minWorkerSampleNs || ratio < minWorkerRatio ||
            shareOf(blockedNs, loader.loopNs) < minBlockedShare)
            return std::nullopt;
        return Finding{.severity = ratio < certainWorkerRatio ? Severity::Note : Severity::Warning,
                       .title = fmt::format("Worker {} holds up the loop", number),
                       .message = fmt::format("Worker {} takes {} for a sample, and the others at most {}. The loop "
                                              "waits {} for its batches.",
                                              number, durationOf(medianNs), durationOf(peersNs), durationOf(blockedNs)),
                       .fix = "balance the shards between the workers, and check what else runs on their cores",
                       .figures = {{"Against its peers",
                                    withThreshold(fmt::format("{:.1f}×", ratio), fmt::format("{}×", minWorkerRatio))},
                                   blockedFigure(blockedNs, loader)},
                       .sites = {{"Waited", worker.longestWaitEnded}},
                       .at = worker.longestWaitEnded,
                       .batch = worker.longestWaitFor};
    }

    std::map<LoaderId, Loader> loaders_;
};

}  // namespace

extern const FindingKind stragglerKind{.name = "straggler",
                                       .makeRule = makeRule<StragglerRule>,
                                       .needs = Evidence::Batches | Evidence::Samples | Evidence::Timing,
                                       .shownIn = ShownIn::Timing};

}  // namespace loaderscope::inline findings
