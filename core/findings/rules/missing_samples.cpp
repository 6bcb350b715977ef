#include "core/findings/evidence/shortfall.h"
#include "core/findings/evidence/statistics.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <algorithm>

namespace loaderscope::inline findings {
namespace {

/// A promised file is absent or cut short, or a finished epoch leaves samples out.
class MissingSamplesRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* missing = event.as<event::DataMissing>()) noteFile(*missing, run.state.now);
        for (const LedgerEpoch* epoch : run.ledger.dueForReview()) {
            const auto followsResume = [](const auto& entry) { return entry.second.followsResume; };
            if (epoch->isComplete() && std::ranges::none_of(epoch->passes, followsResume))
                review(Shortfall(*epoch, run.loaders), run.loaders[epoch->group].declared,
                       run.loaders.isTrainedOn(epoch->group), loaders_[epoch->group]);
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        for (const auto& [id, loader] : loaders_) {
            if (loader.files.empty() && !loader.found) continue;
            Finding finding = loader.files.empty() ? *loader.found : describeFiles(loader);
            if (loader.found && !loader.files.empty()) {
                finding.figures.push_back(loader.found->figures.front());
                finding.samples = loader.found->samples;
            } else if (loader.found) {
                finding.figures.push_back({"Short epochs", formatCount(loader.shortEpochs)});
            }
            run.loaders.report(id, std::move(finding), judgement.findings);
        }
        bool anyJudged = false;
        for (const auto& [id, loader] : loaders_) {
            const event::LoaderCreated& declared = run.loaders[id].declared;
            anyJudged |= loader.isJudged;
            // A loader whose samples are not seen at all has said so itself.
            if (loader.lastReviewed && !loader.isJudged && declared.library.empty())
                judgement.gaps.push_back({.why = whyUnjudged(declared), .loader = id});
        }
        if (!anyJudged) {
            judgement.whyUndecided = judgement.gaps.empty()
                                         ? "no epoch has run from its start to its end; run a whole one"
                                         : judgement.gaps.front().why;
        }
        return judgement;
    }

private:
    static constexpr std::uint64_t minEpochsDropped = 3;
    /// With fewer samples, chance would drop the same one three times running in over 1% of runs.
    static constexpr std::uint64_t minSamplesToDropByChance = 11;

    struct Loader {
        std::optional<Finding> found;  ///< In the first short epoch.
        std::uint32_t foundEpoch = 0;
        std::uint64_t shortEpochs = 0;
        bool isJudged = false;  ///< In any epoch.
        std::optional<std::uint32_t> lastReviewed;
        std::vector<std::uint64_t> lastDropped;
        std::vector<std::uint64_t> lastOpening;
        std::uint64_t epochsDropped = 0;
        std::uint64_t mostBatches = 0;
        std::map<std::string, std::string> files;  ///< With what is wrong with each.
        event::DataMissing firstFile;
        Moment firstFileAt;
    };

    static std::string whyUnjudged(const event::LoaderCreated& declared) {
        if (declared.worldSize > 1) {
            return "it is not known how many samples this process should get; run one rank on a dataset that has a "
                   "size";
        }
        return "the dataset's length was never seen, so a short epoch would not show; give it a __len__ that returns a "
               "stored number";
    }

    static std::string problemWith(const event::DataMissing& missing) {
        return Error{.cause = missing.message, .file = missing.file, .offsetBytes = missing.offsetBytes}.message();
    }

    void noteFile(const event::DataMissing& missing, const Moment& now) {
        Loader& loader = loaders_[missing.loader];
        if (loader.files.empty()) {
            loader.firstFile = missing;
            loader.firstFileAt = now;
        }
        loader.files.try_emplace(missing.file, problemWith(missing));
    }

    /// An epoch comes again if a rank begins it only after the others have finished.
    void review(const Shortfall& shortfall, const event::LoaderCreated& declared, bool isTrainedOn, Loader& loader) {
        loader.isJudged |= shortfall.canBeJudged();
        const bool isNew = std::exchange(loader.lastReviewed, shortfall.epoch) != shortfall.epoch;
        if (shortfall.unseen) {
            const bool isSame = !shortfall.unseenSamples.empty() && shortfall.unseenSamples == loader.lastDropped;
            // An order that never changes is a finding of its own.
            const bool isReshuffled = std::exchange(loader.lastOpening, shortfall.opening) != shortfall.opening;
            loader.epochsDropped =
                isSame && (isReshuffled || (!declared.shuffle && isTrainedOn)) ? loader.epochsDropped + 1 : 1;
            loader.lastDropped = shortfall.unseenSamples;
        }
        std::optional<Finding> finding = emptyEpoch(shortfall, loader.mostBatches);
        loader.mostBatches = std::max(loader.mostBatches, shortfall.batches);
        if (!finding) finding = splitTwice(shortfall, declared);
        if (!finding) finding = brokenPromise(shortfall, declared);
        if (!finding) finding = neverSampled(shortfall, declared, loader.epochsDropped);
        if (!finding) return;
        loader.shortEpochs += isNew || loader.shortEpochs == 0 ? 1 : 0;
        if (loader.found && loader.foundEpoch != shortfall.epoch && loader.found->severity <= finding->severity) return;
        if (shortfall.hasFailures) finding->possibleCauses.emplace_back("bad-sample");
        finding->onlyIfUnexplained = true;
        loader.found = std::move(finding);
        loader.foundEpoch = shortfall.epoch;
    }

    static std::optional<Finding> emptyEpoch(const Shortfall& shortfall, std::uint64_t earlierBatches) {
        if (shortfall.batches > 0 || earlierBatches == 0) return std::nullopt;
        return Finding{.title = "A later epoch is empty",
                       .message = fmt::format("Epoch {} ends with no batch, where an earlier one had {}.",
                                              shortfall.epoch, formatCount(earlierBatches)),
                       .fix = "start the data anew in each call of __iter__; a generator, a file or a position that is "
                              "kept from __init__ is used up by the first epoch",
                       .figures = {{"Batches", withThreshold("0", formatCount(earlierBatches))}},
                       .at = shortfall.at};
    }

    /// All ranks together get only what one of them should.
    static std::optional<Finding> splitTwice(const Shortfall& shortfall, const event::LoaderCreated& declared) {
        const bool hasParts = shortfall.sizeOfParts > 0;
        const std::uint64_t size = hasParts ? shortfall.sizeOfParts : declared.datasetSize.value_or(0);
        const std::uint64_t unseen =
            hasParts ? size - std::min(size, shortfall.delivered) : shortfall.unseen.value_or(0);
        if (declared.worldSize < 2 || declared.shards != declared.worldSize ||
            (!hasParts && declared.repetition != Repetition::Custom) || unseen < shortfall.oneStep ||
            size - unseen > size / declared.worldSize + shortfall.oneStep)
            return std::nullopt;
        // A sampler of the program's own may mean to take just a small part of the data.
        if (size - unseen + shortfall.oneStep < size / declared.worldSize) return std::nullopt;
        Finding finding = describeShortfall(shortfall, unseen, size);
        finding.title = "The data is split over the ranks twice";
        finding.message += fmt::format(" All {} ranks together get only the share of one.", declared.worldSize);
        if (hasParts)
            finding.message += " Each has other indices or files in its dataset, and samples only its share of those.";
        finding.fix =
            hasParts ? "give every rank the same whole dataset, or drop the DistributedSampler"
                     : "drop the DistributedSampler where a library shards the loader, as accelerate's prepare() does";
        return finding;
    }

    static std::optional<Finding> brokenPromise(const Shortfall& shortfall, const event::LoaderCreated& declared) {
        // A sampler of the program's own may only be wrong about its length.
        const bool isCustom = declared.repetition == Repetition::Custom;
        if (isCustom && (shortfall.unseen == 0U || (!shortfall.unseen && declared.worldSize > 1))) return std::nullopt;
        if (shortfall.undelivered > 0) {
            Finding finding = describeShortfall(shortfall, shortfall.undelivered, shortfall.expected);
            // The length of a stream of ready-made batches often counts their samples.
            if (declared.isStream && declared.batchSize == 0) finding.severity = Severity::Note;
            return finding;
        }
        if (!isCustom || shortfall.expected > 0 || shortfall.batches >= shortfall.promisedBatches ||
            !shortfall.unseen || (declared.dropLast && shortfall.unseen < shortfall.oneStep))
            return std::nullopt;
        Finding finding = describeShortfall(shortfall, *shortfall.unseen, declared.datasetSize.value_or(0));
        finding.message +=
            fmt::format(" {} gave {} of the {} that len() promises.", declared.sampler, formatCount(shortfall.batches),
                        formatCount(shortfall.promisedBatches, "batch", "batches"));
        finding.fix = "have the sampler yield what is left in its part-filled batches at the end";
        return finding;
    }

    /// For a sampler that is as long as it says.
    static std::optional<Finding> neverSampled(const Shortfall& shortfall, const event::LoaderCreated& declared,
                                               std::uint64_t epochsDropped) {
        const std::uint64_t unseen = shortfall.unseen.value_or(0);
        const std::uint64_t size = declared.datasetSize.value_or(0);
        if (unseen == 0 || declared.repetition == Repetition::WithReplacement || shortfall.hasRepeats)
            return std::nullopt;
        Finding finding = describeShortfall(shortfall, unseen, size);
        if (declared.worldSize > 1 && declared.shards > declared.worldSize) {
            finding.message += fmt::format(" The sampler splits the data {} ways, but there are {} ranks.",
                                           declared.shards.value_or(0), declared.worldSize);
            finding.fix = "give the sampler the number of ranks that read data";
            return finding;
        }
        constexpr std::string_view lists[] = {"SubsetRandomSampler", "list", "tuple", "range", "ndarray", "Tensor"};
        if (std::ranges::count(lists, declared.sampler) > 0 || declared.shards > declared.worldSize)
            return std::nullopt;
        // A sampler that sorts samples into buckets drops the rest of each.
        const bool isDropped = unseen < shortfall.oneStep || (declared.dropLast && 2 * unseen < size);
        if (isDropped) {
            if (epochsDropped < minEpochsDropped || size < minSamplesToDropByChance) return std::nullopt;
            finding.title = "The same samples are dropped in every epoch";
            finding.message += fmt::format(" So did the {} before it{}.", formatCount(epochsDropped - 1, "epoch"),
                                           declared.shuffle ? ", although the loader shuffles" : "");
            if (!declared.shuffle) finding.severity = Severity::Note;
            finding.fix = "shuffle the samples before the last batch is dropped";
            return finding;
        }
        if (declared.repetition != Repetition::Custom || declared.dropLast || 2 * unseen > size) return std::nullopt;
        const bool makesItsOwnBatches = declared.batchSize == 0;
        if (shortfall.hasPromise || !makesItsOwnBatches) finding.severity = Severity::Note;
        finding.message += fmt::format(" {} never asks for them.", declared.sampler);
        finding.fix = "unless that is meant, have the sampler yield the rest, such as its part-filled batches";
        return finding;
    }

    static Finding describeFiles(const Loader& loader) {
        const event::DataMissing& first = loader.firstFile;
        Finding finding{.severity = Severity::Error,
                        .title = loader.files.size() > 1 ? fmt::format("Samples are missing from {}",
                                                                       formatCount(loader.files.size(), "file"))
                                 : first.wholeFile       ? "A part of the dataset is missing"
                                                         : "The end of a file cannot be read",
                        .message = fmt::format("{}. {} never reach the training loop.", problemWith(first),
                                               first.wholeFile ? "Its samples" : "The samples from there on"),
                        .fix = first.fix.empty() ? "restore the file from its source" : first.fix,
                        .figures = {{"Files", formatCount(loader.files.size())}},
                        .sites = {{"Looked for", loader.firstFileAt}},
                        .file = first.file,
                        .at = loader.firstFileAt};
        for (const auto& [file, problem] : loader.files) {
            if (file != first.file && finding.figures.size() <= maxFindings)
                finding.figures.push_back({"Also", problem});
        }
        return finding;
    }

    static Finding describeShortfall(const Shortfall& shortfall, std::uint64_t missing, std::uint64_t expected) {
        Finding finding{.title = fmt::format("An epoch is {} short", formatCount(missing, "sample")),
                        .message = fmt::format("Epoch {} ran to its end, but {} of its {} never reached the loop.",
                                               shortfall.epoch, formatCount(missing), formatCount(expected, "sample")),
                        .fix = "shard the data exactly once, and log the errors that the dataset swallows",
                        .figures = {{"Undelivered samples",
                                     fmt::format("{} of {} ({})", formatCount(missing), formatCount(expected),
                                                 formatPercent(shareOf(missing, expected)))}},
                        .samples = shortfall.unseenSamples,
                        .at = shortfall.at};
        if (!finding.samples.empty()) {
            finding.message +=
                fmt::format(" It left out {}{}.", listSamples(finding.samples, shortfall.unseen.value_or(0)),
                            shortfall.isOfSubset ? " of its Subset" : "");
        }
        if (!shortfall.pattern.empty()) finding.figures.push_back({"Pattern", shortfall.pattern});
        return finding;
    }

    std::map<LoaderId, Loader> loaders_;
};

}  // namespace

extern const FindingKind missingSamplesKind{.name = "missing-samples",
                                            .makeRule = makeRule<MissingSamplesRule>,
                                            .needs = Evidence::Batches | Evidence::Samples,
                                            .shownIn = ShownIn::SampleGaps};

}  // namespace loaderscope::inline findings
