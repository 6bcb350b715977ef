#include "core/findings/evidence/statistics.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

namespace loaderscope::inline findings {
namespace {

/// A training loader's batches hold far fewer classes than a true shuffle of the same samples would give them.
class PoorShuffleRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* counted = event.as<event::ClassesCounted>())
            counts_.insert_or_assign({counted->loader, counted->field}, std::pair(*counted, run.state.now));
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        bool anyJudged = false;
        for (const auto& [key, count] : counts_) {
            const auto& [counted, at] = count;
            if (counted.batches < minBatches || !run.loaders.isTrainedOn(counted.loader)) continue;
            anyJudged = true;
            // Batches that are made of a few classes on purpose take other ones each time.
            if (shareOf(counted.meanInBatch, counted.meanIfShuffled) <= maxShare &&
                shareOf(counted.continuingBatches, counted.batches) >= minContinuing)
                run.loaders.report(counted.loader, describe(counted, at, run.loaders[counted.loader].declared),
                                   judgement.findings);
        }
        if (!anyJudged)
            judgement.whyUndecided =
                fmt::format("no loader has trained on {} batches with a class for each sample", minBatches);
        return judgement;
    }

private:
    static constexpr std::uint64_t minBatches = 16;
    static constexpr double maxShare = 0.6;
    static constexpr double minContinuing = 0.5;

    static std::string fixFor(const event::LoaderCreated& declared) {
        if (declared.library == "Grain") return "call shuffle() on the MapDataset, before it becomes an IterDataset";
        if (declared.isStream)
            return "shuffle the samples once before they are written to shards, or read several shards at a time";
        return declared.shuffle ? "shuffle all of the indices, and not only within blocks"
                                : "pass shuffle=True, or give the loader a sampler that shuffles";
    }

    static Finding describe(const event::ClassesCounted& counted, const Moment& at,
                            const event::LoaderCreated& declared) {
        const double inBatch = static_cast<double>(counted.meanInBatch) / 100;
        const double ifShuffled = static_cast<double>(counted.meanIfShuffled) / 100;
        return {.title = "Batches are poorly mixed",
                .message = fmt::format("Over {} batches, one holds {:.1f} of the {} classes in {} on average. A true "
                                       "shuffle of the same samples would give {:.1f}.",
                                       formatCount(counted.batches), inBatch, formatCount(counted.classes),
                                       counted.field, ifShuffled),
                .fix = fixFor(declared),
                .figures = {{"Classes, against a shuffle",
                             withThreshold(formatPercent(inBatch / ifShuffled), formatPercent(maxShare))}},
                .at = at};
    }

    std::map<std::pair<LoaderId, std::string>, std::pair<event::ClassesCounted, Moment>> counts_;
};

}  // namespace

extern const FindingKind poorShuffleKind{.name = "poor-shuffle",
                                         .makeRule = makeRule<PoorShuffleRule>,
                                         .needs = Evidence::Batches | Evidence::Model,
                                         .alsoUses = Evidence::Values,
                                         .shownIn = ShownIn::SampleOrder};

}  // namespace loaderscope::inline findings
