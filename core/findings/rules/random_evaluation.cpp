#include "core/findings/evidence/statistics.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <unordered_map>

namespace loaderscope::inline findings {
namespace {

/// An evaluation gives one sample other values in each pass.
class RandomEvaluationRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* seen = event.as<event::GeneratorSeen>()) generators_.try_emplace(seen->loader, seen->name);
        for (const LedgerEpoch* epoch : run.ledger.dueForReview()) {
            for (const auto& [id, pass] : epoch->passes) {
                if (pass.end && run.loaders.isScored(id)) review(pass, run.loaders[id]);
            }
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        bool anyCompared = scored_.empty();
        for (const auto& [key, scored] : scored_) {
            anyCompared |= scored.isCompared;
            if (scored.finding) run.loaders.report(scored.finding->loader, *scored.finding, judgement.findings);
            if (!scored.isCompared) judgement.gaps.push_back({.why = notTwice, .loader = scored.pass.first});
        }
        if (!anyCompared) judgement.whyUndecided = notTwice;
        return judgement;
    }

private:
    static constexpr const char* notTwice = "no sample's values were seen in two evaluations; evaluate twice, by index";
    static constexpr std::size_t minCompared = 8;
    static constexpr std::size_t maxCompared = 4096;
    static constexpr double minShare = 0.1;

    struct Scored {
        std::pair<LoaderId, std::uint32_t> pass;  ///< The newest.
        std::unordered_map<std::uint64_t, std::uint32_t> values;
        bool isCompared = false;
        std::optional<Finding> finding;
    };

    void review(const LedgerPass& pass, const LoaderGroups::Member& loader) {
        // A trainer makes a new loader for each evaluation.
        Scored& scored = scored_[{pass.process, loader.declared.datasetNumber, loader.declared.datasetSize}];
        const std::pair current(pass.start.loader, pass.start.epoch);
        if (std::exchange(scored.pass, current) == current || scored.finding || loader.declared.isStream) return;
        std::uint64_t compared = 0;
        std::vector<std::uint64_t> changed;
        std::unordered_map<std::uint64_t, std::uint32_t> values;
        for (const LedgerEntry& entry : pass.entries) {
            if (values.size() == maxCompared) break;
            if (entry.valuesHash == 0 || !values.emplace(entry.identity(), entry.valuesHash).second) continue;
            const auto before = scored.values.find(entry.identity());
            if (before == scored.values.end()) continue;
            ++compared;
            if (before->second != entry.valuesHash) changed.push_back(entry.sample);
        }
        scored.values = std::move(values);
        scored.isCompared |= compared >= minCompared;
        if (compared >= minCompared && shareOf(changed.size(), compared) >= minShare)
            scored.finding = describe(pass, std::move(changed), compared);
    }

    Finding describe(const LedgerPass& pass, std::vector<std::uint64_t> changed, std::uint64_t compared) const {
        const auto generator = generators_.find(pass.start.loader);
        const bool isDrawSeen = generator != generators_.end();
        Finding finding{
            .severity = isDrawSeen ? Severity::Warning : Severity::Note,
            .title = "Evaluation samples change from pass to pass",
            .message = fmt::format("Of {} compared, {} have other values than in the evaluation before, so scores vary "
                                   "by chance. {}",
                                   formatCount(compared, "sample"), formatCount(changed.size()),
                                   isDrawSeen ? fmt::format("Loading draws from {}.", generator->second)
                                              : "No random draw was seen, so the program may mean to change them."),
            .fix = "give the evaluation a dataset object of its own, with fixed transforms such as CenterCrop; Subsets "
                   "of one dataset share its transform",
            .figures = {{"Changed",
                         withThreshold(formatPercent(shareOf(changed.size(), compared)), formatPercent(minShare))}},
            .samples = std::move(changed),
            .at = pass.latest,
            .loader = pass.start.loader,
            .possibleCauses = {"mutated-dataset", "shared-file-offset"},
            .onlyIfUnexplained = !isDrawSeen};
        finding.samples.resize(std::min(finding.samples.size(), maxListedSamples));
        return finding;
    }

    std::map<std::tuple<std::uint32_t, std::uint64_t, std::optional<std::uint64_t>>, Scored> scored_;
    std::map<LoaderId, std::string> generators_;  ///< The first that each loader draws from.
};

}  // namespace

extern const FindingKind randomEvaluationKind{.name = "random-evaluation",
                                              .makeRule = makeRule<RandomEvaluationRule>,
                                              .needs = Evidence::Batches | Evidence::Samples | Evidence::Model,
                                              .alsoUses = Evidence::Contents | Evidence::Generators};

}  // namespace loaderscope::inline findings
