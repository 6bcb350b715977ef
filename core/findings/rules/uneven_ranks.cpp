#include "core/findings/evidence/wait_tally.h"
#include "core/findings/limits.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

namespace loaderscope::inline findings {
namespace {

/// One rank runs out of batches before another, or waits for its data much longer.
class UnevenRanksRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const Delivery* delivery = run.deliveries.now()) {
            const event::BatchBegan& start = delivery->batch.start;
            if (run.loaders[start.loader].declared.worldSize <= 1) return;
            Rank& rank = groups_[run.loaders[start.loader].group].ranks[start.loader];
            rank.lastDelivery = run.state.now;
            if (delivery->timed) rank.waits.add(*delivery);
            compareCounts(start.loader, start.epoch, run);
        } else if (const auto* ended = event.as<event::EpochEnded>()) {
            if (run.loaders[ended->loader].declared.worldSize > 1) compareCounts(ended->loader, ended->epoch, run);
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        bool anyCompared = groups_.empty();
        for (const auto& [id, group] : groups_) {
            anyCompared |= group.ranks.size() > 1;
            if (group.gap && (group.gap->isInStep || !run.loaders.evaluates(id)))
                run.loaders.report(group.gap->shortLoader, describeGap(*group.gap, run), judgement.findings);
            else if (!run.loaders.evaluates(id))
                reportSlowRank(group, run, judgement.findings);
        }
        addGapOfAbsentRanks(run.catalog, judgement);
        if (!anyCompared) judgement.whyUndecided = "only one rank was recorded; " + howToGetAllRanks(run.catalog);
        return judgement;
    }

private:
    static constexpr double minShareOfStep = 0.1;
    /// Ranks that share cores differ by this much by chance.
    static constexpr std::uint64_t minExtraWaitNs = 5'000'000;
    static constexpr std::uint64_t minWaitRatio = 3;
    static constexpr std::int64_t minStuckNs = 1'000'000'000;

    struct Rank {
        WaitTally waits;
        Moment lastDelivery;
    };
    struct Gap {
        std::uint32_t epoch = 0;
        LoaderId shortLoader{};
        LedgerPass shortest;  ///< Both without their entries.
        LedgerPass longest;
        bool isInStep = false;  ///< The ranks meet in a collective at each batch.
        Moment unmatched;
        std::int64_t stuckNs = 0;
        std::string counts;
    };
    struct Group {
        std::map<LoaderId, Rank> ranks;
        std::optional<Gap> gap;
    };

    static LedgerPass outlineOf(const LedgerPass& pass) {
        return {
            .start = pass.start, .end = pass.end, .rank = pass.rank, .latest = pass.latest, .batches = pass.batches};
    }

    void compareCounts(LoaderId loader, std::uint32_t number, const RunSoFar& run) {
        Group& group = groups_[run.loaders[loader].group];
        const LedgerEpoch* epoch = run.ledger.find(run.loaders[loader].group, number);
        if (!epoch || (group.gap && group.gap->epoch != number)) return;
        const auto own = epoch->passes.find(loader);
        const bool isWithinOthers =
            own != epoch->passes.end() && !own->second.end && own->second.batches <= epoch->fewestBatches;
        if (isWithinOthers && !group.gap) return;
        const LedgerPass* shortest = nullptr;
        const LedgerPass* longest = nullptr;
        for (const auto& [id, pass] : epoch->passes) {
            if (pass.isComplete() && (!shortest || pass.batches < shortest->batches)) shortest = &pass;
            if (!longest || pass.batches > longest->batches) longest = &pass;
        }
        if (!shortest || !shortest->end || shortest->end->isJoined || longest->batches <= shortest->batches) return;

        std::map<std::uint32_t, std::string> counts;
        for (const auto& [id, pass] : epoch->passes)
            counts[pass.rank] = fmt::format("{} on rank {}", pass.batches, pass.rank);
        const Moment& lastDelivery = group.ranks[longest->start.loader].lastDelivery;
        // Gradients may be accumulated over several batches.
        const std::uint64_t collectives = shortest->end->collectives.value_or(0);
        group.gap = {number,
                     shortest->start.loader,
                     outlineOf(*shortest),
                     outlineOf(*longest),
                     collectives >= std::min<std::uint64_t>(shortest->batches, 2) &&
                         16 * collectives >= shortest->batches,
                     group.gap ? group.gap->unmatched : lastDelivery,
                     longest->latest.timeNs - lastDelivery.timeNs};
        for (const auto& [rank, count] : counts) group.gap->counts += (group.gap->counts.empty() ? "" : ", ") + count;
    }

    static Finding describeGap(const Gap& gap, const RunSoFar& run) {
        Finding finding{
            .title = fmt::format("Rank {} runs out of batches before rank {}", gap.shortest.rank, gap.longest.rank),
            .message = fmt::format("In epoch {}, rank {} ends after {}, while rank {} goes on to step {}.", gap.epoch,
                                   gap.shortest.rank, formatCount(gap.shortest.batches, "batch", "batches"),
                                   gap.longest.rank, gap.shortest.batches + 1),
            .fix = "give every rank the same number of steps, use at least ranks × workers shards of equal size, or "
                   "wrap the loop in torch.distributed.algorithms.Join",
            .figures = {{"Batches", gap.counts}},
            .sites = {{"Unmatched step", gap.unmatched}},
            .at = gap.unmatched};
        const bool endedWell = run.catalog.exit && run.catalog.exit->exitCode == 0U && !run.catalog.stop;
        const bool mayHaveAgreed = endedWell && gap.longest.batches == gap.shortest.batches + 1 &&
                                   !gap.longest.isComplete() && gap.stuckNs < minStuckNs;
        // Only the default group's collectives are counted, and a loader that shuffles is surely for training.
        if (!gap.isInStep && !run.loaders[gap.shortLoader].declared.shuffle) {
            finding.severity = Severity::Note;
            finding.message += " No collective was seen in the loop; with one in each step, the run would hang there.";
        } else if (mayHaveAgreed) {
            finding.severity = Severity::Note;
            finding.message += " It then leaves its loop and the program ends well, so the ranks may agree to stop.";
        } else {
            finding.message += " That step's collectives have no partner, so they hang or pair up with the wrong ones.";
        }
        return finding;
    }

    static void reportSlowRank(const Group& group, const RunSoFar& run, std::vector<Finding>& findings) {
        std::vector<std::pair<std::uint64_t, LoaderId>> byWaitNs;
        for (const auto& [id, rank] : group.ranks) {
            if (rank.waits.batches >= WaitTally::minBatches)
                byWaitNs.emplace_back(rank.waits.perBatch(rank.waits.usualWaitNs()), id);
        }
        if (byWaitNs.size() < 2) return;
        std::ranges::sort(byWaitNs);
        const auto [waitNs, id] = byWaitNs.back();
        const std::uint64_t othersNs = byWaitNs[(byWaitNs.size() - 1) / 2].first;
        const Rank& slow = group.ranks.at(id);
        const double share = shareOf(waitNs - othersNs, slow.waits.usualStepNs());
        if (share < minShareOfStep || waitNs - othersNs < minExtraWaitNs) return;
        const std::uint32_t rank = run.loaders[id].declared.rank;
        run.loaders.report(
            id,
            {.severity = waitNs < minWaitRatio * othersNs ? Severity::Note : Severity::Warning,
             .title = fmt::format("Rank {} keeps the others waiting", rank),
             .message = fmt::format("Rank {} waits {} for each batch, and the others {}. They wait for it at each "
                                    "collective.",
                                    rank, durationOf(waitNs), durationOf(othersNs)),
             .fix = "balance the cost of the ranks' shards, and check that rank's storage and cores",
             .figures = {{"Extra wait",
                          withThreshold(formatPercent(share) + " of a step", formatPercent(minShareOfStep))}},
             .sites = {{"Waiting", slow.lastDelivery}},
             .at = slow.lastDelivery},
            findings);
    }

    std::map<LoaderId, Group> groups_;
};

}  // namespace

extern const FindingKind unevenRanksKind{.name = "uneven-ranks",
                                         .makeRule = makeRule<UnevenRanksRule>,
                                         .needs = Evidence::Batches,
                                         .alsoUses = Evidence::Timing};

}  // namespace loaderscope::inline findings
