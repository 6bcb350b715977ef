#include "support/loader.h"

#include <algorithm>

namespace example {
namespace {

constexpr unsigned jobsPerWorker = 2;

ls_id declare(std::size_t datasetSize, const LoaderOptions& options) {
    const ls_loader loader{.name = "Loader",
                           .dataset_size = static_cast<std::int64_t>(datasetSize),
                           .batch_size = options.batchSize,
                           .workers = options.workers,
                           .max_jobs = jobsPerWorker * options.workers};
    return ls_loader_create(&loader);
}

}  // namespace

Loader::Loader(std::size_t datasetSize, const LoaderOptions& options)
    : datasetSize_(datasetSize), options_(options),
      batchesPerEpoch_((datasetSize + options.batchSize - 1) / options.batchSize), id_(declare(datasetSize, options)) {}

Loader::Loader(std::size_t datasetSize, const LoaderOptions& options, const Fetch& fetch)
    : Loader(datasetSize, options) {
    fetchInLoop_ = fetch;
    for (unsigned worker = 0; worker < options.workers; ++worker)
        workers_.emplace_back([this, worker] { serve(worker, fetchInLoop_); });
}

Loader::~Loader() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_all();
    for (std::thread& worker : workers_) worker.join();
}

void Loader::serve(unsigned worker, const Fetch& fetch) {
    std::unique_lock lock(mutex_);
    for (std::size_t number = worker;; number += options_.workers) {
        changed_.wait(lock, [&] { return stopping_ || number < issued_; });
        if (stopping_) return;
        lock.unlock();
        Job job = load(number, static_cast<int>(worker), fetch);
        lock.lock();
        queue_.owns(*job.annotation);
        ready_.emplace(number, std::move(job));
        changed_.notify_all();
    }
}

Loader::Job Loader::load(std::size_t number, int worker, const Fetch& fetch) const {
    const annotate::BatchScope scope(id_, static_cast<std::uint32_t>(number / batchesPerEpoch_), number, worker);
    const std::size_t first = number % batchesPerEpoch_ * options_.batchSize;
    std::vector<std::size_t> indices(std::min(options_.batchSize, datasetSize_ - first));
    for (std::size_t slot = 0; slot < indices.size(); ++slot) indices[slot] = first + slot;

    Job job{scope.id(), std::make_unique<annotate::Object>("Batch", "Batch " + std::to_string(number)), fetch(indices)};
    job.annotation->owns(job.batch->annotation());
    return job;
}

Batch* Loader::nextBatch() {
    finishStep();
    if (delivered_ == batchesPerEpoch_ * options_.epochs) return nullptr;
    if (delivered_ % batchesPerEpoch_ == 0)
        ls_epoch_begin(id_, static_cast<std::uint32_t>(delivered_ / batchesPerEpoch_));
    const std::int64_t began = ls_wait_begin(id_);
    current_ = receive();
    ++delivered_;
    loop_.owns(*current_.annotation);
    ls_batch_deliver(current_.id, began);
    return current_.batch.get();
}

void Loader::finishStep() {
    if (!current_.batch) return;
    ls_batch_consume(current_.id);
    loop_.drops(*current_.annotation);
    current_ = {};
    if (delivered_ % batchesPerEpoch_ == 0)
        ls_epoch_end(id_, static_cast<std::uint32_t>(delivered_ / batchesPerEpoch_ - 1), true);
}

Loader::Job Loader::receive() {
    if (options_.workers == 0) return load(delivered_, LS_UNKNOWN, fetchInLoop_);
    std::unique_lock lock(mutex_);
    const std::size_t endOfEpoch = (delivered_ / batchesPerEpoch_ + 1) * batchesPerEpoch_;
    issued_ = std::min(delivered_ + jobsPerWorker * options_.workers, endOfEpoch);
    changed_.notify_all();
    changed_.wait(lock, [&] { return ready_.contains(delivered_); });
    Job job = std::move(ready_.extract(delivered_).mapped());
    queue_.drops(*job.annotation);
    return job;
}

}  // namespace example
