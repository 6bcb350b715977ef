#include "core/findings/pace/pipeline_replay.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <optional>
#include <utility>

namespace loaderscope::inline findings {
namespace {

class EpochReplay {
public:
    EpochReplay(std::span<const ReplayedBatch> batches, const Pipeline& pipeline)
        : batches_(batches), pipeline_(pipeline), workers_(pipeline.workers), workerOfBatch_(batches.size()) {}

    std::vector<double> run() && {
        for (std::uint64_t jobs = 0; jobs < std::uint64_t{pipeline_.workers} * pipeline_.prefetch; ++jobs) handOut();
        while (stepEndsNs_.size() < batches_.size()) {
            startWork();
            advance();
        }
        return std::move(stepEndsNs_);
    }

private:
    struct Worker {
        std::deque<std::size_t> jobs;
        std::optional<Effort> left;  ///< Of its first job.
        std::size_t unreceived = 0;
    };

    void handOut() {
        if (handedOut_ == batches_.size()) return;
        const auto worker = pipeline_.isInOrder
                                ? workers_.begin() + static_cast<std::ptrdiff_t>(handedOut_ % workers_.size())
                                : std::ranges::min_element(workers_, {}, &Worker::unreceived);
        workerOfBatch_[handedOut_] = &*worker;
        ++worker->unreceived;
        worker->jobs.push_back(handedOut_++);
    }

    void startWork() {
        const auto next = pipeline_.isInOrder ? std::ranges::find(ready_, stepEndsNs_.size()) : ready_.begin();
        if (!step_ && next != ready_.end()) {
            step_ = batches_[*next].step;
            step_->computingNs += pipeline_.receivingNs;
            --workerOfBatch_[*next]->unreceived;
            ready_.erase(next);
            handOut();
        }
        for (Worker& worker : workers_) {
            if (!worker.left && !worker.jobs.empty()) worker.left = batches_[worker.jobs.front()].loading;
        }
    }

    template <class Visit> void visitWork(Visit visit) {
        if (step_) visit(*step_);
        for (Worker& worker : workers_) {
            if (worker.left) visit(*worker.left);
        }
    }

    /// To the next moment at which some work goes from waiting to computing, or ends.
    void advance() {
        constexpr double nothingNs = 0.5;
        double threads = 0;
        visitWork([&](const Effort& work) { threads += work.waitingNs > nothingNs ? 0 : work.threads; });
        const double speed = std::min(1.0, pipeline_.cores / std::max(threads, 1e-9));
        double passedNs = std::numeric_limits<double>::max();
        visitWork([&](const Effort& work) {
            passedNs = std::min(passedNs, work.waitingNs > nothingNs ? work.waitingNs : work.computingNs / speed);
        });
        nowNs_ += passedNs;
        visitWork([&](Effort& work) {
            (work.waitingNs > nothingNs ? work.waitingNs : work.computingNs) -=
                passedNs * (work.waitingNs > nothingNs ? 1 : speed);
        });
        const auto takeIfDone = [](std::optional<Effort>& work) {
            return work && work->waitingNs <= nothingNs && work->computingNs <= nothingNs && std::exchange(work, {});
        };
        if (takeIfDone(step_)) stepEndsNs_.push_back(nowNs_);
        for (Worker& worker : workers_) {
            if (!takeIfDone(worker.left)) continue;
            ready_.push_back(worker.jobs.front());
            worker.jobs.pop_front();
        }
    }

    std::span<const ReplayedBatch> batches_;
    const Pipeline& pipeline_;
    std::vector<Worker> workers_;
    std::vector<Worker*> workerOfBatch_;
    std::deque<std::size_t> ready_;
    std::optional<Effort> step_;
    std::size_t handedOut_ = 0;
    double nowNs_ = 0;
    std::vector<double> stepEndsNs_;
};

}  // namespace

std::vector<double> replayEpoch(std::span<const ReplayedBatch> batches, const Pipeline& pipeline) {
    return EpochReplay(batches, pipeline).run();
}

}  // namespace loaderscope::inline findings
