#include "core/findings/limits.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"

#include <algorithm>

namespace loaderscope::inline findings {
namespace {

/// A loader that is asked to shuffle gives one epoch the order of the one before.
class SameOrderEveryEpochRule final : public Rule {
public:
    void observe(const Event&, const RunSoFar& run) override {
        for (const LedgerEpoch* epoch : run.ledger.dueForReview()) {
            const LedgerEpoch* before = run.ledger.find(epoch->group, epoch->number - 1);
            for (const auto& [id, pass] : epoch->passes) {
                const event::LoaderCreated& declared = run.loaders[id].declared;
                if (!declared.shuffle || pass.start.isEvaluation) continue;
                Loader& loader = loaders_[id];
                if (pass.start.epoch < loader.newestEpoch) continue;
                if (pass.start.epoch > loader.newestEpoch) loader.settle(pass.start.epoch);
                if (before && before->passes.contains(id)) compare(before->passes.at(id), pass, declared, loader);
            }
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        bool anyCompared = false;
        for (auto [id, loader] : loaders_) {
            loader.settle(0);
            anyCompared |= loader.same + loader.different > 0;
            if (loader.same + loader.different == 0 && run.deliveries.batchesOf(id) >= minBatchesToMatter)
                judgement.gaps.push_back({.why = "no two epochs could be compared; run for longer", .loader = id});
            // One match among changing orders is a pass to gather statistics, or a last one to evaluate.
            if (loader.same > loader.different && (loader.same > 1 || loader.example.batches > 1))
                run.loaders.report(id, describe(loader, run.loaders[id].declared), judgement.findings);
        }
        if (!anyCompared && !loaders_.empty())
            judgement.whyUndecided = "no shuffled loader has given 20 samples in each of two epochs; run for longer";
        return judgement;
    }

private:
    static constexpr std::size_t minPrefix = 20;

    enum class Outcome { Unknown, Same, Different };
    struct Example {
        std::uint32_t epoch = 0;
        std::uint64_t prefix = 0;
        std::uint64_t batches = 0;
        std::optional<std::uint64_t> stuckSamplerEpoch;
        std::vector<std::uint64_t> samples;
        Moment at;
    };
    struct Loader {
        /// The newest epoch's outcome can change until the next one comes.
        void settle(std::uint32_t nextEpoch) {
            same += newest == Outcome::Same ? 1 : 0;
            different += newest == Outcome::Different ? 1 : 0;
            newest = Outcome::Unknown;
            newestEpoch = nextEpoch;
        }

        std::uint64_t same = 0;
        std::uint64_t different = 0;
        std::uint32_t newestEpoch = 0;
        Outcome newest = Outcome::Unknown;
        Example example;
    };

    static void compare(const LedgerPass& earlier, const LedgerPass& later, const event::LoaderCreated& declared,
                        Loader& loader) {
        loader.newest = Outcome::Unknown;
        const std::size_t prefix = std::min(earlier.entries.size(), later.entries.size());
        const bool wasOnlyALook = !earlier.isComplete() && earlier.batches < later.batches;
        if (prefix < minPrefix || wasOnlyALook || later.start.isFreshStart || earlier.start.isEvaluation) return;

        const auto identity = declared.isStream ? &LedgerEntry::contentHash : &LedgerEntry::asked;
        const auto first = std::span(earlier.entries).first(prefix);
        // A sampler that can shuffle but was not told to counts upwards. Unknown contents are all 0.
        if (std::ranges::is_sorted(first, {}, identity)) return;
        const bool isSame = std::ranges::equal(first, std::span(later.entries).first(prefix), {}, identity, identity);
        loader.newest = isSame ? Outcome::Same : Outcome::Different;
        if (!isSame || loader.same > 0) return;
        const bool isStuck = earlier.start.samplerEpoch == later.start.samplerEpoch;
        loader.example = {later.start.epoch,
                          prefix,
                          std::min(earlier.batches, later.batches),
                          isStuck ? later.start.samplerEpoch : std::nullopt,
                          {},
                          later.latest};
        for (const LedgerEntry& entry : first.first(declared.isStream ? 0 : 5))
            loader.example.samples.push_back(entry.sample);
    }

    static Finding describe(const Loader& loader, const event::LoaderCreated& declared) {
        const Example& example = loader.example;
        const std::string& shuffler = declared.sampler.empty() ? declared.name : declared.sampler;
        Finding finding{
            .title = "Every epoch has the same order",
            .message =
                fmt::format("{} is meant to shuffle, but epoch {} repeats epoch {} in all {} compared{}.", shuffler,
                            example.epoch, example.epoch - 1, formatCount(example.prefix, "sample"),
                            example.samples.empty() ? "" : fmt::format(": {}, …", fmt::join(example.samples, ", "))),
            .fix = "seed the shuffle once, or from the epoch's number, and not with a constant in every epoch",
            .figures = {{"Epochs like the one before",
                         fmt::format("{} of {}", loader.same, loader.same + loader.different)},
                        {"Samples compared", withThreshold(formatCount(example.prefix), formatCount(minPrefix))}},
            .samples = example.samples,
            .at = example.at};
        if (example.stuckSamplerEpoch) {
            finding.message += fmt::format(" Its own count of epochs stays at {}.", *example.stuckSamplerEpoch);
            finding.fix = "call set_epoch(epoch) on it before each epoch, and pass that through any wrapper";
            if (declared.isStream && declared.workers > 0) finding.fix += "; persistent workers keep their old copy";
        }
        return finding;
    }

    std::map<LoaderId, Loader> loaders_;
};

}  // namespace

extern const FindingKind sameOrderEveryEpochKind{.name = "same-order-every-epoch",
                                                 .makeRule = makeRule<SameOrderEveryEpochRule>,
                                                 .needs = Evidence::Batches | Evidence::Samples,
                                                 .alsoUses = Evidence::Contents,
                                                 .shownIn = ShownIn::SampleOrder};

}  // namespace loaderscope::inline findings
