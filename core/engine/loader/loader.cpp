#include "core/engine/loader/loader.h"

#include <fmt/format.h>
#include <utility>

namespace loaderscope::inline engine {
namespace {

std::uint32_t jobLimit(const LoaderOptions& options) {
    return options.workers == 0 ? 0 : options.maxJobs.value_or(2 * options.workers);
}

/// Running out of memory is not the fault of the sample that met it.
bool isFaultOfSample(const Error& error) {
    return error.kind != ErrorKind::OutOfMemory && error.kind != ErrorKind::Cancelled;
}

}  // namespace

Result<std::unique_ptr<Loader>> Loader::create(MappedDataset dataset, const LoaderOptions& options,
                                               std::shared_ptr<LoaderMemory> loaderMemory, NodeId consumer) {
    LS_TRY(validate(options.sampling));
    if (options.workers > 0 && jobLimit(options) == 0) {
        return fail({.cause = "the workers may have 0 jobs, so no batch would come", .fix = "allow at least 1 job"});
    }
    if (options.gpuTransforms && !loaderMemory->memory()->gpu())
        return fail({.cause = "there is no GPU to transform images on", .fix = "transform them on the CPU"});
    std::unique_ptr<Loader> loader(new Loader(std::move(dataset), options, std::move(loaderMemory), consumer));
    if (const MemorySystem& memory = *loader->loaderMemory_->memory(); memory.gpu()) {
        LS_ASSIGN(loader->stream_, memory.device().createStream());
    }
    try {
        if (options.workers > 0) loader->pool_.emplace(options.workers);
    } catch (const std::system_error& error) {
        return fail({.cause = fmt::format("cannot start {}: {}", formatCount(options.workers, "worker"), error.what()),
                     .fix = "use fewer workers",
                     .kind = ErrorKind::System});
    }
    return loader;
}

Loader::Loader(MappedDataset dataset, const LoaderOptions& options, std::shared_ptr<LoaderMemory> loaderMemory,
               NodeId consumer)
    : dataset_(std::move(dataset)), options_(options), sampler_(dataset_.source(), options.sampling),
      loaderMemory_(std::move(loaderMemory)), consumer_(consumer), id_(sink().newId<LoaderId>()),
      object_(loaderMemory_, Role::Owner, "Loader", "Loader"),
      datasetObject_(loaderMemory_, Role::Owner, "Dataset", titleOf(dataset_.source())) {
    object_.handTo(consumer_);
    datasetObject_.handTo(object_.id(), Relation::Shares);
    for (std::uint32_t worker = 0; worker < options_.workers; ++worker) {
        workerObjects_.emplace_back(loaderMemory_, Role::Owner, "Worker", fmt::format("Worker {}", worker))
            .handTo(object_.id());
    }
    if (options_.workers > 0) {
        queueObject_.emplace(loaderMemory_, Role::Owner, "Prefetch queue", "Prefetch queue").handTo(object_.id());
    }
    declare(dataset_.source().progress());
}

Loader::~Loader() {
    pool_.reset();
    if (epoch_) endEpoch(false);
}

void Loader::declare(const IndexProgress& index) {
    const Sampling& sampling = options_.sampling;
    event::LoaderCreated created{.loader = id_,
                                 .name = titleOf(dataset_.source()),
                                 .batchSize = sampling.batchSize,
                                 .workers = options_.workers,
                                 .maxJobs = jobLimit(options_),
                                 .shuffle = sampling.shuffle,
                                 .dropLast = sampling.dropLast,
                                 .rank = sampling.rank,
                                 .worldSize = sampling.worldSize};
    if (index.complete) {
        created.datasetSize = index.samples;
        if (!sampling.dealsShardsToRanks()) created.batchesPerEpoch = sampling.batchesPerEpoch(index.samples);
    }
    sizeDeclared_ = index.complete;
    sink().record(std::move(created));
}

void Loader::reportIndex() {
    const std::lock_guard lock(reporting_);
    const IndexProgress index = dataset_.source().progress();
    if (index.complete && !sizeDeclared_) declare(index);
    for (const Error& problem : dataset_.source().problems()) {
        if (!losesSamples(problem) || !reportedProblems_.insert(problem.message()).second) continue;
        sink().record(event::DataMissing{id_, problem.file, problem.offsetBytes, problem.offsetBytes.value_or(0) == 0,
                                         problem.cause, problem.fix});
    }
}

Result<void> Loader::beginEpoch(std::uint32_t epoch, std::uint64_t firstBatch, const std::stop_token& stop) {
    if (epoch_) {
        return fail({.cause = fmt::format("epoch {} cannot begin while epoch {} is running", epoch, epoch_->number),
                     .fix = "take batches until the epoch ends"});
    }
    LS_ASSIGN(EpochPlan plan, sampler_.plan(epoch, stop));
    const std::optional<std::uint64_t> batches = plan.batchCount();
    reportIndex();
    epoch_.emplace(Epoch{epoch, std::move(plan), firstBatch > 0});
    nextToIssue_ = firstBatch;
    sawEnd_ = false;
    sink().record(event::EpochBegan{id_, epoch, batches});
    if (pool_) issueJobs();
    return {};
}

void Loader::endEpoch(bool complete) {
    reportIndex();
    sink().record(event::EpochEnded{id_, epoch_->number, complete && !epoch_->enteredLate});
    epoch_.reset();
}

bool Loader::hasBatchToIssue() const {
    const std::optional<std::uint64_t> batches = epoch_->plan.batchCount();
    return !sawEnd_ && (!batches || nextToIssue_ < *batches);
}

void Loader::issueJobs() {
    while (pool_->outstanding() < jobLimit(options_) && hasBatchToIssue()) {
        const std::uint64_t number = nextToIssue_++;
        const auto worker = static_cast<std::uint32_t>(number % options_.workers);
        const auto id = sink().newId<BatchId>();
        pool_->submit(worker, id, [=, this](const std::stop_token& stop) { return load(id, number, worker, stop); });
    }
}

BatchOutcome Loader::next(const std::stop_token& stop) {
    current_ = BatchId::None;
    if (!epoch_) return fail({.cause = "no epoch is running", .fix = "begin one first"});
    if (stop.stop_requested()) return fail(stoppedError());
    std::optional<std::int64_t> waitBeganNs;
    while (pool_ ? pool_->outstanding() > 0 : hasBatchToIssue()) {
        if (!waitBeganNs) {
            sink().record(event::WaitBegan{id_});
            waitBeganNs = monotonicNs();
        }
        LS_ASSIGN(std::unique_ptr<LoadedBatch> batch, receive(stop));
        if (!batch) {
            // Jobs issued before the size was known may lie past the end.
            sawEnd_ = true;
            continue;
        }
        batch->object.handTo(consumer_);
        LS_TRY(transfer(*batch));
        const auto settled = loaderMemory_->settled();
        sink().record(event::BatchDelivered{batch->id, static_cast<std::uint64_t>(monotonicNs() - *waitBeganNs)});
        return batch;
    }
    endEpoch(true);
    return nullptr;
}

BatchOutcome Loader::receive(const std::stop_token& stop) {
    if (!pool_) {
        current_ = sink().newId<BatchId>();
        return load(current_, nextToIssue_++, std::nullopt, stop);
    }
    LS_ASSIGN(WorkerPool::Finished finished, pool_->take(options_.enforceOrdering, options_.timeout, stop));
    current_ = finished.batch;
    if (!finished.outcome || *finished.outcome) issueJobs();
    return std::move(finished.outcome);
}

BatchOutcome Loader::load(BatchId id, std::uint64_t batchInEpoch, std::optional<std::uint32_t> worker,
                          const std::stop_token& stop) const {
    LS_ASSIGN(const std::vector<Pick> picks, epoch_->plan.batch(batchInEpoch, stop));
    if (picks.empty()) return nullptr;

    const LoadContext context{loaderMemory_, worker ? workerObjects_[*worker].id() : consumer_, worker, id,
                              epoch_->number};
    const std::uint64_t number = epoch_->plan.batchesBefore() + batchInEpoch;
    sink().record(event::BatchBegan{context.batch, id_, context.epoch, number, worker});
    auto batch = std::make_unique<LoadedBatch>(number, context);
    LS_TRY(fill(*batch, picks, context, stop));
    if (options_.pinMemory || options_.gpuTransforms) {
        const ScopedStage stage("Pin", context);
        LS_TRY(batch->moveTo({.memory = loaderMemory_->memory(), .pinned = true}));
    }
    if (worker) batch->object.handTo(queueObject_->id());
    sink().record(event::BatchReady{context.batch});
    return batch;
}

Result<void> Loader::fill(LoadedBatch& batch, std::span<const Pick> picks, const LoadContext& context,
                          const std::stop_token& stop) const {
    // Whether the kernel takes a batch is known only once all of it is decoded.
    const std::optional<GpuTransforms>& onGpu = options_.gpuTransforms;
    std::vector<Result<LoadingSample>> decoded;
    for (std::size_t index = 0; onGpu && index < picks.size() && !stop.stop_requested(); ++index)
        decoded.push_back(dataset_.get(picks[index].index, context));
    batch.awaitsKernel = onGpu && onGpu->takes(decoded);
    const auto load = [&](const Pick& pick) {
        if (!onGpu) return dataset_.get(pick.index, context);
        Result<LoadingSample>& sample = decoded[static_cast<std::size_t>(&pick - picks.data())];
        return !sample || batch.awaitsKernel ? std::move(sample)
                                             : applyTransforms(onGpu->onCpu(), std::move(*sample), context);
    };

    std::vector<LoadingSample> samples;
    for (const Pick& pick : picks) {
        if (stop.stop_requested()) return fail(stoppedError());
        Result<LoadingSample> sample = load(pick);
        if (sample) {
            const SampleOrigin& origin = sample->origin;
            sink().record(event::SampleRead{batch.id, static_cast<std::uint32_t>(samples.size()), pick.index,
                                            origin.file, origin.offsetBytes, origin.sizeBytes, pick.isPadding});
            batch.samples.push_back(pick.index);
            samples.push_back(std::move(*sample));
            continue;
        }
        const Error& error = sample.error();
        if (!isFaultOfSample(error)) return fail(error);
        sink().record(event::SampleFailed{batch.id, pick.index, error.file, error.offsetBytes, error.cause, error.fix});
        if (!options_.leaveOutBadSamples) return fail(error);
        batch.leftOut.push_back(error);
    }
    const ScopedStage stage("Collate", context);
    Result<void> collated = collate(samples, options_.collating, context, batch);
    if (!collated && isFaultOfSample(collated.error())) collated.error().file = dataset_.source().info().path;
    return collated;
}

Result<void> Loader::transfer(LoadedBatch& batch) {
    if (!stream_) return {};
    const LoadContext context{.loaderMemory = loaderMemory_, .batch = batch.id};
    LS_TRY(copyToGpu(batch, context));
    if (std::exchange(batch.awaitsKernel, false)) {
        const ScopedStage stage("GPU kernel", context);
        LS_TRY(options_.gpuTransforms->launch(batch));
    }
    const std::shared_ptr<MemorySystem>& memory = loaderMemory_->memory();
    if (const Result<DeviceUsage> usage = memory->device().usage()) {
        sink().record(
            event::CounterRead{event::CounterRead::deviceUsedBytes, memory->gpu()->space(), usage->usedBytes});
    }
    return {};
}

Result<void> Loader::copyToGpu(LoadedBatch& batch, const LoadContext& context) {
    const ScopedStage stage("To GPU", context);
    const std::shared_ptr<MemorySystem>& memory = loaderMemory_->memory();
    for (const auto& field : batch.fields) {
        if (!isNumeric(field->layout().dtype)) continue;
        const bool pinned = field->values().residence().pinned;
        const std::int64_t beganNs = monotonicNs();
        LS_TRY(field->moveTo({.memory = memory, .device = DeviceSide::Gpu, .order = stream_}));
        if (memory->device().info().kind != DeviceKind::Cuda) continue;
        sink().record(event::Transferred{memory->gpu()->space(), field->values().bytes(),
                                         static_cast<std::uint64_t>(monotonicNs() - beganNs), pinned, batch.id,
                                         field->layout().name, pinned ? "" : "--pin-memory is off"});
    }
    return {};
}

bool losesSamples(const Error& problem) {
    return problem.kind == ErrorKind::NotFound || problem.kind == ErrorKind::Damaged ||
           problem.kind == ErrorKind::System;
}

std::string titleOf(const Dataset& dataset) {
    std::error_code ignored;
    const std::filesystem::path path = std::filesystem::absolute(dataset.info().path, ignored).lexically_normal();
    return (path.has_filename() ? path : path.parent_path()).filename();
}

}  // namespace loaderscope::inline engine
