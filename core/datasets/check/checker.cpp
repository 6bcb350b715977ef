#include "core/datasets/check/checker.h"

#include "core/base/units.h"
#include "core/datasets/check/check_tally.h"

#include <algorithm>
#include <atomic>
#include <fmt/format.h>
#include <map>
#include <mutex>

namespace loaderscope::inline datasets {
namespace {

/// What one thread has found in a short run of samples, before it takes the lock.
struct CheckedRun {
    CheckProgress done;
    FieldNotes fields;
    std::vector<SampleHash> hashes;
};

class Checker {
public:
    Checker(const Dataset& dataset, const CheckOptions& options, std::function<void(SampleHash)> takeHash,
            std::stop_token stop)
        : dataset_(dataset), options_(options), takeHash_(std::move(takeHash)), stop_(std::move(stop)) {}

    CheckTally run() && {
        if (!options_.checksumsOnly)
            declared_ = options_.declared ? *options_.declared : DeclaredMedia(dataset_, stop_);
        runCheckThreads(
            options_,
            [this] {
                checkSamples();
                verifyFiles();
            },
            [this] { showProgress(); });
        // Asked first, so that a complete tally has all of the index's problems.
        const IndexProgress index = dataset_.progress();
        CheckTally tally{.totals = progress(),
                         .shardProblems = dataset_.problems(),
                         .fields = std::move(fields_),
                         .indexNotes = dataset_.indexNotes()};
        std::ranges::move(fileProblems_, std::back_inserter(tally.shardProblems));
        tally.complete = index.complete && tally.totals.samples == index.samples && !filesAreLeft_;
        for (auto& [sample, problem] : problems_) tally.sampleProblems.push_back(std::move(problem));
        return tally;
    }

private:
    /// Threads take runs of samples, which keeps their reads close together. Large samples come in shorter runs, so
    /// that a few of them still occupy every core.
    void checkSamples() {
        constexpr std::uint64_t runBytes = 4 * MiB;
        for (std::uint64_t length = 1;;) {
            const CheckProgress done = checkRun(nextSample_.fetch_add(length), length);
            if (done.samples < length) return;
            length = std::clamp<std::uint64_t>(runBytes / (done.bytes / length + 1), 1,
                                               std::min<std::uint64_t>(2 * length, FieldNotes::mostSamplesMerged));
        }
    }

    void verifyFiles() {
        const std::size_t shards = dataset_.shards().size();
        for (std::size_t shard = nextFile_++; shard < shards; shard = nextFile_++) {
            Result<void> verified = stop_.stop_requested() ? Result<void>() : dataset_.verifyFile(shard, stop_);
            const std::scoped_lock lock(mutex_);
            filesAreLeft_ = stop_.stop_requested();
            if (!verified) fileProblems_.push_back(std::move(verified.error()));
        }
    }

    CheckProgress checkRun(std::uint64_t first, std::uint64_t length) {
        const std::uint64_t end = std::min(first + length, dataset_.waitForIndex(first + length, stop_).samples);
        CheckedRun run;
        for (std::uint64_t index = first; index < end && !stop_.stop_requested(); ++index, ++run.done.samples)
            if (auto checked = checkSample(index, run); !checked) addProblem(index, std::move(checked.error()));

        const std::scoped_lock lock(mutex_);
        totals_.add(run.done);
        fields_.merge(run.fields);
        for (const SampleHash& hashed : run.hashes) takeHash_(hashed);
        return run.done;
    }

    Result<void> checkSample(std::uint64_t index, CheckedRun& run) const {
        run.done.bytes += dataset_.locate(index).value_or(SampleOrigin{}).sizeBytes;
        if (options_.checksumsOnly) return dataset_.verify(index);
        LS_ASSIGN(const Sample sample, dataset_.read(index));
        for (const Field& field : sample.fields) {
            for (std::size_t at = 0; field.dtype == DType::Bytes && at < field.ends.size(); ++at) {
                if (Result<void> checked = checkValue(field, at, run.done); !checked)
                    return fail(placedInSample(std::move(checked.error()), sample, field));
            }
        }
        run.fields.add(sample);
        if (const std::optional<SampleHash> hashed = hashOf(sample)) run.hashes.push_back(*hashed);
        return {};
    }

    Result<void> checkValue(const Field& field, std::size_t position, CheckProgress& done) const {
        const ByteSpan value = field.stringAt(position);
        if (std::optional<Error> fault = declared_->faultOf(field, value)) return fail(std::move(*fault));
        const std::optional<Medium> medium = mediumOfContent(value);
        if (!medium) return {};
        Result<void> decoded = verifyMedia(value);
        if (decoded)
            ++(medium == Medium::Picture ? done.pictures : done.sounds);
        else if (!field.shape.empty())
            decoded.error().cause = fmt::format("in {}.{}, {}", field.name, position, decoded.error().cause);
        return decoded;
    }

    void showProgress() const {
        if (options_.onProgress) options_.onProgress(progress());
    }

    void addProblem(std::uint64_t index, Error problem) {
        const std::scoped_lock lock(mutex_);
        ++totals_.damagedSamples;
        problems_.emplace(index, std::move(problem));
        if (problems_.size() > options_.mostListedSamples) problems_.erase(std::prev(problems_.end()));
    }

    CheckProgress progress() const {
        const IndexProgress index = dataset_.progress();
        const std::scoped_lock lock(mutex_);
        CheckProgress progress = totals_;
        progress.fraction = index.fraction;
        if (progress.samples < index.samples)
            progress.fraction *= static_cast<double>(progress.samples) / static_cast<double>(index.samples);
        return progress;
    }

    const Dataset& dataset_;
    const CheckOptions& options_;
    const std::function<void(SampleHash)> takeHash_;
    const std::stop_token stop_;
    std::optional<DeclaredMedia> declared_;
    std::atomic<std::uint64_t> nextSample_{0};
    std::atomic<std::size_t> nextFile_{0};

    mutable std::mutex mutex_;
    CheckProgress totals_;
    std::map<std::uint64_t, Error> problems_;
    std::vector<Error> fileProblems_;
    bool filesAreLeft_ = false;
    FieldNotes fields_;
};

}  // namespace

void CheckProgress::add(const CheckProgress& other) {
    samples += other.samples;
    bytes += other.bytes;
    pictures += other.pictures;
    sounds += other.sounds;
    damagedSamples += other.damagedSamples;
}

CheckTally tallySamples(const Dataset& dataset, const CheckOptions& options,
                        const std::function<void(SampleHash)>& takeHash, const std::stop_token& stop) {
    return Checker(dataset, options, takeHash, stop).run();
}

CheckReport checkDataset(const Dataset& dataset, const CheckOptions& options, const std::stop_token& stop) {
    DuplicateFinder duplicates(options.mostComparedSamples);
    CheckTally tally = tallySamples(dataset, options, [&](SampleHash hashed) { duplicates.add(hashed); }, stop);
    return concludeCheck(std::move(tally), duplicates,
                         {dataset.info().fileCount > 0 ? dataset.shards() : std::vector<ShardExtent>(),
                          [&](std::uint64_t sample) { return dataset.locate(sample).value_or(SampleOrigin{}).file; }});
}

Error placedInSample(Error error, const Sample& sample, const Field& field) {
    const auto holdsMedia = [](const Field& one) { return mediumOf(one).has_value(); };
    if (holdsMedia(field) && std::ranges::count_if(sample.fields, holdsMedia) > 1)
        error.cause = fmt::format("in {}, {}", field.name, error.cause);
    error.file = sample.origin.file;
    error.offsetBytes = sample.origin.offsetBytes;
    error.sample = sample.index;
    return error;
}

}  // namespace loaderscope::inline datasets
