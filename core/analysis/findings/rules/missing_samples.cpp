#include "core/analysis/findings/rule.h"
#include "core/analysis/findings/statistics.h"
#include "core/analysis/findings/wording.h"
#include "core/events/event.h"

#include <algorithm>

namespace loaderscope {
namespace {

/// A promised file is absent or cut short, or a finished epoch delivers fewer samples than its dataset has.
class MissingSamplesRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* missing = event.as<event::DataMissing>()) {
            noteFile(*missing, run.state.now);
        } else if (const auto* began = event.as<event::EpochBegan>()) {
            std::map<std::uint32_t, Tally>& open = loaders_[began->loader].openEpochs;
            // Prefetching can overlap two epochs. An older one that never ended was abandoned.
            if (open.size() > 2) open.erase(open.begin());
            open[began->epoch] = {began->batches};
        } else if (const auto* failed = event.as<event::SampleFailed>()) {
            // It has a finding of its own.
            if (const BatchState* batch = run.state.batch(failed->batch)) accountFor(batch->start, failed->sample);
        } else if (const Delivery* delivery = run.deliveries.now()) {
            for (const auto& [slot, sample] : delivery->batch.samples) accountFor(delivery->batch.start, sample.index);
        } else if (const auto* ended = event.as<event::EpochEnded>()) {
            closeEpoch(*ended, run);
        }
    }

    Judgement judge(const RunSoFar&) const override {
        Judgement judgement;
        for (const auto& [id, loader] : loaders_) {
            if (judgement.findings.size() == maxFindings || (loader.files.empty() && !loader.shortfall)) continue;
            Finding& finding = judgement.findings.emplace_back(loader.files.empty() ? describeShortfall(loader)
                                                                                    : describeFiles(loader));
            finding.subject = fmt::format("loader {}", static_cast<std::uint64_t>(id));
            if (loader.shortfall) addFigures(*loader.shortfall, finding);
        }
        if (!judgedAnEpoch_) {
            judgement.whyUndecided = finishedWithNoPromise_
                                         ? "it is not known how many samples this process should get; run one rank on "
                                           "a dataset that has a size"
                                         : "no epoch has run from its start to its end; run a whole one";
        }
        return judgement;
    }

private:
    /// Beyond this index, samples are counted but not named.
    static constexpr std::uint64_t maxTrackedSamples = 1U << 24;

    struct Tally {
        std::optional<std::uint64_t> promisedBatches;
        std::uint64_t samples = 0;
        std::vector<bool> seen;
    };
    struct Shortfall {
        std::uint32_t epoch = 0;
        std::uint64_t expected = 0;
        std::uint64_t missing = 0;
        std::uint64_t unseen = 0;  ///< More than `missing` if drop_last took some too.
        std::vector<std::uint64_t> samples;
        Moment at;
    };
    struct Loader {
        std::map<std::uint32_t, Tally> openEpochs;
        std::optional<Shortfall> shortfall;  ///< The first.
        std::uint64_t shortEpochs = 0;
        std::map<std::string, std::string> files;  ///< With what is wrong with each.
        event::DataMissing firstFile;
        Moment firstFileAt;
    };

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

    void accountFor(const event::BatchBegan& batch, std::uint64_t sample) {
        std::map<std::uint32_t, Tally>& open = loaders_[batch.loader].openEpochs;
        const auto found = open.find(batch.epoch);
        if (found == open.end()) return;
        Tally& tally = found->second;
        ++tally.samples;
        if (sample >= maxTrackedSamples) return;
        if (sample >= tally.seen.size()) tally.seen.resize(sample + 1);
        tally.seen[sample] = true;
    }

    /// Absent where the epoch promised nothing.
    static std::optional<std::uint64_t> expectedSamples(const event::LoaderCreated& loader, const Tally& tally) {
        const std::optional<std::uint64_t> batches = loader.batchSize > 0 ? tally.promisedBatches : std::nullopt;
        if (loader.worldSize > 1 || !loader.datasetSize) {
            // Ranks that take whole shards have unequal shares, so only the count of batches is a promise.
            if (!batches || *batches == 0) return batches;
            return loader.dropLast ? *batches * loader.batchSize : (*batches - 1) * loader.batchSize + 1;
        }
        std::uint64_t expected = *loader.datasetSize;
        if (loader.dropLast && loader.batchSize > 0) expected -= expected % loader.batchSize;
        return batches && *batches <= expected / loader.batchSize ? *batches * loader.batchSize : expected;
    }

    void closeEpoch(const event::EpochEnded& ended, const RunSoFar& run) {
        Loader& loader = loaders_[ended.loader];
        const auto entry = loader.openEpochs.extract(ended.epoch);
        const auto declared = run.catalog.loaders.find(ended.loader);
        if (!entry || !ended.complete || declared == run.catalog.loaders.end()) return;
        const Tally& tally = entry.mapped();
        const std::optional<std::uint64_t> promised = expectedSamples(declared->second, tally);
        (promised ? judgedAnEpoch_ : finishedWithNoPromise_) = true;
        const std::uint64_t expected = promised.value_or(0);
        if (tally.samples >= expected || loader.shortEpochs++ > 0) return;

        Shortfall shortfall{.epoch = ended.epoch, .expected = expected, .missing = expected - tally.samples};
        shortfall.at = run.state.now;
        // With several ranks, a sample that this one never saw may have gone to another.
        const std::uint64_t size = declared->second.worldSize > 1 ? 0 : declared->second.datasetSize.value_or(0);
        for (std::uint64_t sample = 0; size <= maxTrackedSamples && sample < size; ++sample) {
            if (sample < tally.seen.size() && tally.seen[sample]) continue;
            if (shortfall.unseen++ < maxListedSamples) shortfall.samples.push_back(sample);
        }
        loader.shortfall = std::move(shortfall);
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

    static Finding describeShortfall(const Loader& loader) {
        const Shortfall& shortfall = *loader.shortfall;
        Finding finding{.title = fmt::format("An epoch is {} short", formatCount(shortfall.missing, "sample")),
                        .message = fmt::format("Epoch {} ran to its end, but {} of its {} never reached the loop.",
                                               shortfall.epoch, formatCount(shortfall.missing),
                                               formatCount(shortfall.expected, "sample")),
                        .fix = "shard the data exactly once, and log the errors that the dataset swallows",
                        .figures = {{"Short epochs", formatCount(loader.shortEpochs)}},
                        .sites = {{"Epoch ended", shortfall.at}},
                        .at = shortfall.at};
        if (!shortfall.samples.empty())
            finding.message += fmt::format(" It left out {}.", listSamples(shortfall.samples, shortfall.unseen));
        return finding;
    }

    static void addFigures(const Shortfall& shortfall, Finding& finding) {
        finding.figures.push_back(
            {"Undelivered samples",
             fmt::format("{} of {} ({})", formatCount(shortfall.missing), formatCount(shortfall.expected),
                         formatPercent(shareOf(shortfall.missing, shortfall.expected)))});
        finding.samples = shortfall.samples;
    }

    std::map<LoaderId, Loader> loaders_;
    bool judgedAnEpoch_ = false;
    bool finishedWithNoPromise_ = false;
};

}  // namespace

std::unique_ptr<Rule> makeMissingSamplesRule() {
    return std::make_unique<MissingSamplesRule>();
}

}  // namespace loaderscope
