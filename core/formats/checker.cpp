#include "core/formats/checker.h"

#include "core/formats/image.h"
#include "core/formats/shard_names.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <fmt/format.h>
#include <map>
#include <mutex>
#include <thread>

namespace loaderscope {
namespace {

class Checker {
public:
    Checker(const Dataset& dataset, const CheckOptions& options, std::stop_token stop)
        : dataset_(dataset), options_(options), stop_(std::move(stop)) {}

    CheckReport run() {
        const unsigned count =
            options_.threads != 0 ? options_.threads : std::max(std::thread::hardware_concurrency(), 1U);
        std::vector<std::jthread> workers;
        workers.reserve(count);
        for (unsigned worker = 0; worker < count; ++worker) workers.emplace_back([this] { work(); });
        for (bool finished = false; !finished;) {
            std::unique_lock lock(mutex_);
            finished = workerFinished_.wait_for(lock, std::chrono::milliseconds(100),
                                                [&] { return finishedWorkers_ == count; });
            lock.unlock();
            if (options_.onProgress) options_.onProgress(progress());
        }
        return report();
    }

private:
    void work() {
        while (checkNextRun()) {
        }
        const std::scoped_lock lock(mutex_);
        ++finishedWorkers_;
        workerFinished_.notify_one();
    }

    /// Threads take short runs of samples, which keeps their reads close together. Returns whether to go on.
    bool checkNextRun() {
        constexpr std::uint64_t runSamples = 32;
        const std::uint64_t first = nextSample_.fetch_add(runSamples);
        const std::uint64_t end =
            std::min(first + runSamples, dataset_.waitForIndex(first + runSamples, stop_).samples);
        CheckProgress done;
        for (std::uint64_t index = first; index < end && !stop_.stop_requested(); ++index, ++done.samples)
            if (auto checked = checkSample(index, done); !checked) addProblem(index, std::move(checked.error()));

        const std::scoped_lock lock(mutex_);
        totals_.samples += done.samples;
        totals_.bytes += done.bytes;
        totals_.pictures += done.pictures;
        return done.samples == runSamples;
    }

    Result<void> checkSample(std::uint64_t index, CheckProgress& done) const {
        done.bytes += dataset_.locate(index).value_or(SampleOrigin{}).sizeBytes;
        if (options_.checksumsOnly) return dataset_.verify(index);
        LS_ASSIGN(const Sample sample, dataset_.read(index));
        for (const Field& field : sample.fields) {
            if (!isEncodedImage(field)) continue;
            if (auto image = decodeImage(field.data); !image)
                return fail(placedInSample(std::move(image.error()), sample, field));
            ++done.pictures;
        }
        return {};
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
        return report;
    }

    const Dataset& dataset_;
    const CheckOptions& options_;
    const std::stop_token stop_;
    std::atomic<std::uint64_t> nextSample_{0};

    mutable std::mutex mutex_;
    std::condition_variable workerFinished_;
    unsigned finishedWorkers_ = 0;
    CheckProgress totals_;
    std::map<std::uint64_t, Error> problems_;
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
