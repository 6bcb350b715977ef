#include "core/findings/causes.h"
#include "core/findings/limits.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <set>

namespace loaderscope::inline findings {
namespace {

/// A generator that samples draw from goes through the same states in two workers, ranks or epochs.
class RepeatedRandomnessRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* seen = event.as<event::GeneratorSeen>()) add(*seen, run);
        if (const auto* began = event.as<event::EpochBegan>()) {
            if (began->isFreshStart) freshStarts_[began->loader] = began->epoch;
            const event::LoaderCreated& declared = run.loaders[began->loader].declared;
            if (began->epoch > 0 || declared.workers > 1 || declared.worldSize > 1)
                comparable_.insert(run.loaders[began->loader].group);
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        // One constant seed makes all of a loader's generators repeat alike.
        std::map<std::pair<LoaderId, std::string>, Finding> byTitle;
        for (const auto& [key, generator] : generators_) {
            if (generator.repeats.empty() || run.loaders.validates(key.first)) continue;
            Finding finding = describe(key.second, generator, run.loaders);
            if (run.loaders.evaluates(key.first)) finding.severity = Severity::Note;
            const auto [same, isNew] = byTitle.try_emplace({key.first, finding.title}, finding);
            if (!isNew) joinFinding(same->second, finding, {"Also", key.second}, run.catalog);
        }
        for (auto& [key, finding] : byTitle) run.loaders.report(key.first, std::move(finding), judgement.findings);
        sayWhatIsUnjudged(run, judgement);
        return judgement;
    }

private:
    static constexpr std::size_t minStates = 3;
    static constexpr std::size_t maxStates = 1U << 16;

    enum class Across { Workers, Ranks, Epochs };
    struct Drawer {
        LoaderId loader{};
        std::uint32_t epoch = 0;
        std::optional<std::uint32_t> worker;
        auto operator<=>(const Drawer&) const = default;
    };
    struct Repeat {
        std::pair<Drawer, Drawer> between;
        std::size_t states = 0;
        Moment at;
    };
    struct Generator {
        std::map<std::uint64_t, std::set<Drawer>> drawersByState;
        std::map<std::pair<Drawer, Drawer>, std::size_t> statesInCommon;
        std::map<Across, Repeat> repeats;
        std::set<std::uint32_t> repeatingEpochs;
        std::string seedingMethod;
        bool hasDroppedStates = false;
    };

    void sayWhatIsUnjudged(const RunSoFar& run, Judgement& judgement) const {
        constexpr const char* alone = "one process has loaded one epoch, which leaves nothing to compare; run two";
        if (comparable_.empty() && !generators_.empty()) judgement.whyUndecided = alone;
        for (const auto& [key, generator] : generators_) {
            const LoaderId group = key.first;
            if (run.loaders.validates(group)) continue;
            if (!comparable_.contains(group) && run.deliveries.batchesOf(group) >= minBatchesToMatter)
                judgement.gaps.push_back({.why = alone, .loader = group});
            if (generator.hasDroppedStates) {
                judgement.gaps.push_back({.why = fmt::format("only a generator's first {} states are looked for again",
                                                             formatCount(maxStates)),
                                          .loader = group});
            }
        }
        if (!generators_.empty()) addGapOfAbsentRanks(run.catalog, judgement);
    }

    /// Absent where the two may well draw alike.
    std::optional<Across> relationOf(const Drawer& earlier, const Drawer& later, bool isLocal, const RunSoFar& run) {
        if (earlier.epoch == later.epoch && earlier.loader == later.loader) return Across::Workers;
        if (earlier.epoch == later.epoch && !run.loaders.shareByDesign(earlier.loader, later.loader))
            return Across::Ranks;
        if (earlier.loader != later.loader || isLocal || earlier.epoch < freshStarts_[later.loader])
            return std::nullopt;
        // A look at the first batch, before the seed is set for training.
        const LedgerEpoch* epoch = run.ledger.find(run.loaders[later.loader].group, earlier.epoch);
        if (earlier.epoch == 0 && epoch && epoch->passes.contains(later.loader) &&
            epoch->passes.at(later.loader).batches <= 1)
            return std::nullopt;
        return Across::Epochs;
    }

    void add(const event::GeneratorSeen& seen, const RunSoFar& run) {
        constexpr std::size_t maxDrawersPerState = 8;
        Generator& generator = generators_[{run.loaders[seen.loader].group, seen.name}];
        generator.seedingMethod = seen.seedingMethod;
        if (generator.drawersByState.size() == maxStates && !generator.drawersByState.contains(seen.stateHash)) {
            generator.hasDroppedStates = true;
            return;
        }
        const Drawer drawer{seen.loader, seen.epoch, seen.worker};
        std::set<Drawer>& drawers = generator.drawersByState[seen.stateHash];
        if (drawers.contains(drawer)) return;
        for (const Drawer& earlier : drawers) {
            const std::optional<Across> across = relationOf(earlier, drawer, seen.isLocal, run);
            const std::pair<Drawer, Drawer> pair = std::minmax(earlier, drawer);
            const std::size_t states = across ? ++generator.statesInCommon[pair] : 0;
            if (!across || states < minStates) continue;
            Repeat& repeat = generator.repeats.try_emplace(*across, Repeat{pair, 0, run.state.now}).first->second;
            if (repeat.between == pair) repeat.states = states;
            if (across == Across::Epochs) generator.repeatingEpochs.insert(pair.second.epoch);
        }
        if (drawers.size() < maxDrawersPerState) drawers.insert(drawer);
    }

    static Finding describe(const std::string& name, const Generator& generator, const LoaderGroups& loaders) {
        Finding finding{.subject = name + ' ', .at = generator.repeats.begin()->second.at};
        std::vector<std::string_view> kinds;
        std::vector<std::string> pairs;
        for (const auto& [across, repeat] : generator.repeats) {
            const auto& [one, other] = repeat.between;
            using Numbers = std::pair<std::uint32_t, std::uint32_t>;
            const auto [first, second] =
                across == Across::Workers ? Numbers(one.worker.value_or(0), other.worker.value_or(0))
                : across == Across::Ranks
                    ? Numbers(loaders[one.loader].declared.rank, loaders[other.loader].declared.rank)
                    : Numbers(one.epoch, other.epoch);
            kinds.push_back(across == Across::Workers ? "worker" : across == Across::Ranks ? "rank" : "epoch");
            pairs.push_back(
                fmt::format("in {}s {} and {}", kinds.back(), std::min(first, second), std::max(first, second)));
            finding.figures.push_back({fmt::format("States shared by {}s", kinds.back()),
                                       withThreshold(formatCount(repeat.states), formatCount(minStates))});
        }
        finding.title = fmt::format("Every {} draws the same random numbers", fmt::join(kinds, " and "));
        // A trainer may make its transforms anew for its last epochs, which starts their generators again once.
        const auto& [earlier, later] = generator.repeats.begin()->second.between;
        if (kinds.size() == 1 && generator.repeatingEpochs.size() == 1 && later.epoch > earlier.epoch + 1) {
            finding.severity = Severity::Note;
            finding.title = "One epoch draws the same random numbers as an earlier one";
        }
        finding.message = fmt::format("Samples draw from {}, which goes through the same states {}. So their random "
                                      "augmentations repeat.",
                                      name, fmt::join(pairs, ", and "));
        const bool onlyRanks = generator.repeats.size() == 1 && generator.repeats.contains(Across::Ranks);
        const bool hasWorkers = generator.repeats.begin()->second.between.first.worker.has_value();
        finding.fix = onlyRanks    ? "add the rank to the seed, or give the loader a generator seeded with it"
                      : hasWorkers ? "seed it inside each worker from get_worker_info().seed, as in a worker_init_fn, "
                                     "and do not set a constant seed before each epoch"
                                   : "seed it once, or from the epoch's number and the rank";
        if (hasWorkers && !onlyRanks && !generator.seedingMethod.empty()) {
            finding.fix = fmt::format("in a worker_init_fn, call get_worker_info().{}(torch.initial_seed() % 2**32)",
                                      generator.seedingMethod);
        }
        return finding;
    }

    std::map<std::pair<LoaderId, std::string>, Generator> generators_;
    std::map<LoaderId, std::uint32_t> freshStarts_;
    std::set<LoaderId> comparable_;
};

}  // namespace

extern const FindingKind repeatedRandomnessKind{.name = "repeated-randomness",
                                                .makeRule = makeRule<RepeatedRandomnessRule>,
                                                .needs = Evidence::Batches | Evidence::Generators};

}  // namespace loaderscope::inline findings
