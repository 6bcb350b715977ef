#include "core/formats/checker.h"

#include "core/base/units.h"
#include "core/formats/image.h"
#include "core/formats/notes/duplicate_finder.h"
#include "core/formats/notes/field_notes.h"
#include "core/formats/notes/uneven_shards.h"
#include "core/formats/shard_names.h"

#include <algorithm>
#include <atomic>
#include <fmt/format.h>
#include <future>
#include <map>
#include <mutex>
#include <sched.h>

namespace loaderscope {
namespace {

unsigned usableCores() {
    cpu_set_t cores;
    return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : std::thread::hardware_concurrency();
}

/// What one thread has found in a short run of samples, before it takes the lock.
struct CheckedRun {
    CheckProgress done;
    FieldNotes fields;
    std::vector<SampleHash> hashes;
};

class Checker {
public:
    Checker(const Dataset& dataset, const CheckOptions& options, std::stop_token stop)
        : dataset_(dataset), options_(options), stop_(std::move(stop)), duplicates_(options.mostComparedSamples) {}

    CheckReport run() {
        std::vector<std::future<void>> workers(options_.threads != 0 ? options_.threads : std::max(usableCores(), 1U));
        for (auto& worker : workers) worker = std::async(std::launch::async, [this] { work(); });
        for (auto& worker : workers) {
            while (worker.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) showProgress();
            worker.get();
        }
        showProgress();
        return report();
    }

private:
    /// Threads take runs of samples, which keeps their reads close together. Large samples come in shorter runs, so
    /// that a few of them still occupy every core.
    void work() {
        constexpr std::uint64_t runBytes = 4 * MiB;
        for (std::uint64_t length = 1;;) {
            const CheckProgress done = checkRun(nextSample_.fetch_add(length), length);
            if (done.samples < length) return;
            length = std::clamp<std::uint64_t>(runBytes / (done.bytes / length + 1), 1,
                                               std::min<std::uint64_t>(2 * length, FieldNotes::mostSamplesMerged));
        }
    }

    CheckProgress checkRun(std::uint64_t first, std::uint64_t length) {
        const std::uint64_t end = std::min(first + length, dataset_.waitForIndex(first + length, stop_).samples);
        CheckedRun run;
        for (std::uint64_t index = first; index < end && !stop_.stop_requested(); ++index, ++run.done.samples)
            if (auto checked = checkSample(index, run); !checked) addProblem(index, std::move(checked.error()));

        const std::scoped_lock lock(mutex_);
        totals_.samples += run.done.samples;
        totals_.bytes += run.done.bytes;
        totals_.pictures += run.done.pictures;
        fields_.merge(run.fields);
        for (const SampleHash& hashed : run.hashes) duplicates_.add(hashed);
        return run.done;
    }

    Result<void> checkSample(std::uint64_t index, CheckedRun& run) const {
        run.done.bytes += dataset_.locate(index).value_or(SampleOrigin{}).sizeBytes;
        if (options_.checksumsOnly) return dataset_.verify(index);
        LS_ASSIGN(const Sample sample, dataset_.read(index));
        for (const Field& field : sample.fields) {
            if (!isEncodedImage(field)) continue;
            if (auto image = decodeImage(field.data); !image)
                return fail(placedInSample(std::move(image.error()), sample, field));
            ++run.done.pictures;
        }
        run.fields.add(sample);
        if (const std::optional<SampleHash> hashed = hashOf(sample)) run.hashes.push_back(*hashed);
        return {};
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

    CheckReport report() {
        // Asked first, so that a complete report has all of the index's problems.
        const IndexProgress index = dataset_.progress();
        CheckReport report{.totals = progress(), .problems = dataset_.problems()};
        report.complete = index.complete && report.totals.samples == index.samples;
        report.unlistedSamples = report.totals.damagedSamples - problems_.size();
        std::stable_sort(report.problems.begin(), report.problems.end(),
                         [](const Error& left, const Error& right) { return naturalLess(left.file, right.file); });
        for (auto& [sample, problem] : problems_) report.problems.push_back(std::move(problem));
        if (report.complete) report.notes = notes();
        report.shareCompared = duplicates_.shareCompared();
        return report;
    }

    std::vector<CheckNote> notes() {
        std::vector<CheckNote> notes = fields_.notes();
        if (auto repeats = duplicates_.finish()) notes.push_back(std::move(*repeats));
        for (CheckNote& note : notes) note.file = dataset_.locate(note.samples.front()).value_or(SampleOrigin{}).file;
        if (auto uneven = noteUnevenShards(dataset_)) notes.push_back(std::move(*uneven));
        return notes;
    }

    const Dataset& dataset_;
    const CheckOptions& options_;
    const std::stop_token stop_;
    std::atomic<std::uint64_t> nextSample_{0};

    mutable std::mutex mutex_;
    CheckProgress totals_;
    std::map<std::uint64_t, Error> problems_;
    FieldNotes fields_;
    DuplicateFinder duplicates_;
};

}  // namespace

CheckReport checkDataset(const Dataset& dataset, const CheckOptions& options, const std::stop_token& stop) {
    return Checker(dataset, options, stop).run();
}

Error placedInSample(Error error, const Sample& sample, const Field& field) {
    if (std::ranges::count_if(sample.fields, isEncodedImage) > 1)
        error.cause = fmt::format("in {}, {}", field.name, error.cause);
    error.file = sample.origin.file;
    error.offsetBytes = sample.origin.offsetBytes;
    error.sample = sample.index;
    return error;
}

}  // namespace loaderscope
