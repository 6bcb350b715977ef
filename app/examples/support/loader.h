#pragma once

#include "support/batch.h"

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace example {

struct LoaderOptions {
    std::size_t batchSize = 16;
    unsigned workers = 2;
    unsigned epochs = 4;
};

/// Delivers a dataset in order, epoch after epoch. Each worker keeps up to two batches ahead of the training loop.
class Loader {
public:
    using Fetch = std::function<std::unique_ptr<Batch>(Indices)>;

    Loader(std::size_t datasetSize, const LoaderOptions& options, const Fetch& fetch);
    virtual ~Loader();

    /// Ends the step on the batch before, and frees it. Null after the last epoch. `Kind` is what `fetch` makes.
    template <class Kind = StackedBatch> Kind* next() { return static_cast<Kind*>(nextBatch()); }

protected:
    /// For a loader that starts its own workers, each of which calls serve(), or else sets `fetchInLoop_`.
    Loader(std::size_t datasetSize, const LoaderOptions& options);
    void serve(unsigned worker, const Fetch& fetch);

    std::vector<std::thread> workers_;
    Fetch fetchInLoop_;

private:
    struct Job {
        ls_id id = 0;
        std::unique_ptr<annotate::Object> annotation;
        std::unique_ptr<Batch> batch;
    };

    Job load(std::size_t number, int worker, const Fetch& fetch) const;
    Batch* nextBatch();
    void finishStep();
    Job receive();

    const std::size_t datasetSize_;
    const LoaderOptions options_;
    const std::size_t batchesPerEpoch_;
    const ls_id id_;
    annotate::Object queue_{"Prefetch queue"};
    annotate::Object loop_{"Training loop"};
    Job current_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::map<std::size_t, Job> ready_;
    std::size_t delivered_ = 0;
    std::size_t issued_ = 0;  ///< Batches that workers may load.
    bool stopping_ = false;
};

}  // namespace example
