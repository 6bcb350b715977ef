#include "core/findings/evidence/statistics.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <algorithm>
#include <unordered_map>

namespace loaderscope::inline findings {
namespace {

/// The model is scored on samples that it is also trained on.
class SplitOverlapRule final : public Rule {
public:
    void observe(const Event&, const RunSoFar& run) override {
        for (const LedgerEpoch* epoch : run.ledger.dueForReview()) {
            for (const auto& [id, pass] : epoch->passes) {
                if (pass.end && run.loaders.isScored(id)) review(pass, run);
            }
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        for (const auto& [key, split] : splits_) {
            if (split.finding) run.loaders.report(split.loader, *split.finding, judgement.findings);
            if (!split.isCompared) {
                judgement.gaps.push_back({.why = "its samples have no index, file or values by which to look for them "
                                                 "among those that train",
                                          .loader = split.loader});
            }
        }
        return judgement;
    }

private:
    static constexpr double minShare = 0.05;
    static constexpr double minNoteShare = 0.01;
    static constexpr std::uint64_t minSamples = 3;
    /// A trait that more samples than this share with others of their own split does not tell samples apart.
    static constexpr double maxOwnRepeats = 0.1;

    /// What samples may be known by. It is 0 where it is not known.
    struct Trait {
        std::uint64_t (*of)(const LedgerEntry&);
        std::string_view same;
    };
    static constexpr Trait byIndex{[](const LedgerEntry& entry) { return entry.identity() + 1; },
                                   "the same indices of one dataset"};
    static constexpr Trait byFile{[](const LedgerEntry& entry) { return std::uint64_t{entry.fileHash}; },
                                  "the same files"};
    static constexpr Trait byValues{[](const LedgerEntry& entry) { return std::uint64_t{entry.valuesHash}; },
                                    "equal values"};

    struct Split {
        LoaderId loader{};
        std::uint64_t comparisons = 0;  ///< Samples on one side times those on the other, at the last review.
        bool isCompared = false;
        std::optional<Finding> finding;
    };
    struct Overlap {
        std::vector<const LedgerEntry*> shared;
        std::uint64_t scored = 0;
        const LedgerPass* training = nullptr;
        const LedgerEntry* twin = nullptr;  ///< Of the first that is shared.
        std::string_view same;
    };

    void review(const LedgerPass& scored, const RunSoFar& run) {
        const LoaderGroups::Member& member = run.loaders[scored.start.loader];
        std::vector<const LedgerPass*> trained;
        std::uint64_t comparisons = 0;
        for (const auto& [key, epoch] : run.ledger.epochs()) {
            for (const auto& [id, pass] : epoch.passes) {
                if (pass.process != scored.process || pass.start.optimizers != scored.start.optimizers ||
                    !run.loaders.isTrainedOn(id))
                    continue;
                trained.push_back(&pass);
                comparisons += pass.entries.size() * scored.entries.size();
            }
        }
        if (comparisons == 0) return;
        // A trainer makes a new loader for each evaluation.
        Split& split = splits_[{member.made.stack, member.declared.name, member.declared.datasetSize}];
        const bool isNewModel = std::exchange(newestModel_, scored.start.optimizers) != scored.start.optimizers;
        if (isNewModel ? split.finding.has_value() : comparisons < 2 * split.comparisons) return;
        split = {scored.start.loader, comparisons};
        Overlap largest;
        for (const Trait* trait : {&byIndex, &byFile, &byValues}) {
            std::optional<Overlap> overlap = overlapBy(*trait, scored, trained, run.loaders);
            split.isCompared |= overlap.has_value();
            if (overlap && overlap->shared.size() > largest.shared.size()) largest = *std::move(overlap);
        }
        if (largest.shared.size() >= minSamples && shareOf(largest.shared.size(), largest.scored) >= minNoteShare)
            split.finding = describe(largest, scored, run.loaders);
    }

    static std::optional<Overlap> overlapBy(const Trait& trait, const LedgerPass& scored,
                                            std::span<const LedgerPass* const> trained, const LoaderGroups& loaders) {
        const event::LoaderCreated& declared = loaders[scored.start.loader].declared;
        std::unordered_map<std::uint64_t, const LedgerEntry*> waiting;
        std::set<std::uint64_t> samples;
        for (const LedgerEntry& entry : scored.entries) {
            if (samples.insert(entry.identity()).second && trait.of(entry) != 0)
                waiting.emplace(trait.of(entry), &entry);
        }
        if (1 - shareOf(waiting.size(), samples.size()) > maxOwnRepeats) return std::nullopt;
        std::optional<Overlap> overlap;
        for (const LedgerPass* pass : trained) {
            const event::LoaderCreated& other = loaders[pass->start.loader].declared;
            const bool isOneDataset = declared.datasetNumber != 0 && declared.datasetNumber == other.datasetNumber;
            if (&trait == &byIndex && (!isOneDataset || declared.isStream)) continue;
            if (!overlap) overlap = Overlap{.scored = samples.size(), .same = trait.same};
            for (const LedgerEntry& entry : pass->entries) {
                const auto found = waiting.extract(trait.of(entry));
                if (!found) continue;
                if (overlap->shared.empty()) std::tie(overlap->training, overlap->twin) = std::pair(pass, &entry);
                overlap->shared.push_back(found.mapped());
            }
        }
        return overlap;
    }

    /// Absent for a pass over the whole training set.
    static std::optional<Finding> describe(const Overlap& overlap, const LedgerPass& scored,
                                           const LoaderGroups& loaders) {
        const LoaderGroups::Member& training = loaders[overlap.training->start.loader];
        const std::uint64_t shared = overlap.shared.size();
        const std::optional<std::uint64_t> size = loaders[scored.start.loader].declared.datasetSize;
        const bool isAllTrained = shared == overlap.scored;
        const bool isSameSize = size && size == training.declared.datasetSize &&
                                scored.start.samples.value_or(*size) == overlap.training->start.samples.value_or(*size);
        // Where the sizes agree, an epoch that is unfinished or split over ranks has not yet had all of the samples.
        const bool isAllOfTraining = shared >= overlap.training->samples * 9 / 10;
        if (isAllOfTraining ? isAllTrained || isSameSize : isSameSize && training.declared.worldSize > 1)
            return std::nullopt;

        const std::string share = formatPercent(shareOf(shared, overlap.scored));
        Finding finding{
            .severity = isAllTrained || shareOf(shared, overlap.scored) < minShare ? Severity::Note : Severity::Warning,
            .title = fmt::format("{} of the evaluation samples are also trained on", share),
            .message = fmt::format("The model is scored on {}, and is trained on {} of them: both loaders give {}. For "
                                   "one, {} is {} in training.",
                                   formatCount(overlap.scored, "sample"), formatCount(shared), overlap.same,
                                   scored.nameOf(*overlap.shared.front()), overlap.training->nameOf(*overlap.twin)),
            .fix = "split the data once, with one seed, and take both parts from that split; remove duplicates first",
            .figures = {{"In both", withThreshold(share, formatPercent(minShare))}},
            .sites = {{"Training loader", training.made}},
            .at = scored.latest};
        if (isAllTrained) finding.message += " If it is meant to score a part of the training set, all is well.";
        for (const LedgerEntry* entry : overlap.shared) finding.samples.push_back(entry->sample);
        std::ranges::sort(finding.samples);
        finding.samples.resize(std::min(finding.samples.size(), maxListedSamples));
        return finding;
    }

    std::map<std::tuple<StackId, std::string, std::optional<std::uint64_t>>, Split> splits_;
    std::uint32_t newestModel_ = 0;
};

}  // namespace

extern const FindingKind splitOverlapKind{.name = "split-overlap",
                                          .makeRule = makeRule<SplitOverlapRule>,
                                          .needs = Evidence::Batches | Evidence::Samples | Evidence::Model,
                                          .alsoUses = Evidence::Contents};

}  // namespace loaderscope::inline findings
