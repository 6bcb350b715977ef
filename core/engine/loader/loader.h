#pragma once

#include "core/engine/loader/collate.h"
#include "core/engine/loader/gpu_transforms.h"
#include "core/engine/loader/mapped_dataset.h"
#include "core/engine/loader/sampler.h"
#include "core/engine/loader/worker_pool.h"
#include "core/trace/events/loader_events.h"

namespace loaderscope::inline engine {

struct LoaderOptions {
    Sampling sampling;
    Collating collating;
    std::uint32_t workers = 0;                         ///< With none, next() loads on the caller's thread.
    std::optional<std::uint32_t> maxJobs;              ///< Batches outstanding; by default two for each worker.
    std::optional<std::chrono::milliseconds> timeout;  ///< Of one wait for the workers.
    bool enforceOrdering = true;                       ///< Otherwise batches arrive as they are finished.
    bool pinMemory = false;
    bool leaveOutBadSamples = false;             ///< Otherwise a bad sample's error arrives in place of its batch.
    std::optional<GpuTransforms> gpuTransforms;  ///< After the dataset's own. It needs a GPU, and implies pinning.
};

/// Turns a dataset into batches, as PyTorch's DataLoader does, and records each step. Where the memory system has a
/// GPU, batches are delivered there. One thread at a time may call it, except for reportIndex().
class Loader {
public:
    /// `consumer` is the object that holds the loader, and each batch that it delivers, in the ownership graph.
    static Result<std::unique_ptr<Loader>> create(MappedDataset dataset, const LoaderOptions& options,
                                                  std::shared_ptr<LoaderMemory> loaderMemory,
                                                  NodeId consumer = NodeId::None);
    /// Joins the workers and frees every batch that was not delivered.
    ~Loader();

    /// Sets the workers going, from `firstBatch` of the epoch on. Fails while another epoch is running.
    Result<void> beginEpoch(std::uint32_t epoch, std::uint64_t firstBatch = 0, const std::stop_token& stop = {});
    /// The next batch, or null, which ends the epoch. After an error the epoch goes on with the batch that follows;
    /// after a time-out, with the same one. A copy to the GPU may still be under way: see LoadedBatch::finishCopies().
    BatchOutcome next(const std::stop_token& stop = {});
    /// The batch that the last call of next() gave or failed on, if it got so far.
    BatchId currentBatch() const { return current_; }

    /// Records what indexing has found since the last call: the dataset's size, and data that is missing.
    void reportIndex();

private:
    struct Epoch {
        std::uint32_t number = 0;
        EpochPlan plan;
        bool enteredLate = false;
    };

    Loader(MappedDataset dataset, const LoaderOptions& options, std::shared_ptr<LoaderMemory> loaderMemory,
           NodeId consumer);

    void declare(const IndexProgress& index);
    bool hasBatchToIssue() const;
    void issueJobs();
    BatchOutcome receive(const std::stop_token& stop);
    BatchOutcome load(BatchId id, std::uint64_t batchInEpoch, std::optional<std::uint32_t> worker,
                      const std::stop_token& stop) const;
    Result<void> fill(LoadedBatch& batch, std::span<const Pick> picks, const LoadContext& context,
                      const std::stop_token& stop) const;
    Result<void> transfer(LoadedBatch& batch);
    Result<void> copyToGpu(LoadedBatch& batch, const LoadContext& context);
    void endEpoch(bool complete);
    EventSink& sink() const { return loaderMemory_->sink(); }

    const MappedDataset dataset_;
    const LoaderOptions options_;
    Sampler sampler_;
    const std::shared_ptr<LoaderMemory> loaderMemory_;
    const NodeId consumer_;
    const LoaderId id_;
    DeclaredObject object_;
    DeclaredObject datasetObject_;
    std::optional<DeclaredObject> queueObject_;
    std::vector<DeclaredObject> workerObjects_;
    std::shared_ptr<Stream> stream_;

    std::mutex reporting_;
    bool sizeDeclared_ = false;
    std::set<std::string> reportedProblems_;

    std::optional<Epoch> epoch_;  ///< Workers read it, so it changes only while none has a job.
    std::uint64_t nextToIssue_ = 0;
    bool sawEnd_ = false;
    BatchId current_{};
    std::optional<WorkerPool> pool_;
};

/// Whether one of Dataset::problems() stands for samples that cannot be reached.
bool losesSamples(const Error& problem);
/// The name of its file or folder.
std::string titleOf(const Dataset& dataset);

}  // namespace loaderscope::inline engine
