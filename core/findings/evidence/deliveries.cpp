#include "core/findings/evidence/deliveries.h"

#include "core/trace/events/event.h"
#include "core/trace/state/tensor_layout.h"

#include <algorithm>
#include <set>

namespace loaderscope::inline findings {
namespace {

constexpr std::uint64_t minWarmUpBatches = 5;
constexpr std::int64_t startUpNs = 1'000'000'000;
constexpr std::int64_t readingIntervalNs = 100'000'000;
/// Batches that a loader abandons are never delivered, so the oldest go.
constexpr std::size_t maxBatchesInFlight = 4096;
constexpr std::size_t moreInFlightPerRank = 128;
constexpr std::size_t maxSamplesOfBatch = 4096;

BatchRecord::Sample sampleOf(const event::SampleRead& read) {
    const std::size_t place =
        read.file.empty() ? 0 : std::hash<std::string>()(read.file) + read.offsetBytes.value_or(0);
    return {read.sample,
            read.bytes,
            read.asked,
            read.contentHash,
            read.key,
            read.isSamplerPadding,
            static_cast<std::uint32_t>(place)};
}

void addHashes(const event::BatchHashed& hashed, BatchRecord& batch) {
    for (auto& [slot, sample] : batch.samples) {
        if (slot < hashed.hashes.size()) sample.valuesHash = static_cast<std::uint32_t>(hashed.hashes[slot]);
    }
}

}  // namespace

const BatchRecord::Sample* BatchRecord::sampleIn(std::size_t slot) const {
    const auto found = samples.find(slot);
    return found == samples.end() ? nullptr : &found->second;
}

std::uint64_t BatchRecord::dataBytesIn(std::size_t slot) const {
    std::uint64_t total = 0;
    for (const auto& [name, field] : fields) {
        if (slot < field.tensor.samples.size()) total += field.tensor.samples[slot].dataBytes;
    }
    return total;
}

std::uint64_t BatchRecord::bytes() const {
    std::uint64_t total = 0;
    for (const auto& [name, field] : fields) {
        for (const SamplePlacement& sample : field.tensor.samples) total += sample.slotBytes;
    }
    return total;
}

std::uint64_t BatchRecord::elapsedNs() const {
    return static_cast<std::uint64_t>(std::max<std::int64_t>(readyNs - beganNs, 0));
}

double BatchRecord::queuedShare() const {
    const auto withoutCoreNs = static_cast<double>(queuedNs.value_or(0));
    return withoutCoreNs / std::max(withoutCoreNs + static_cast<double>(cpuNs.value_or(0)), 1.0);
}

std::uint64_t BatchRecord::hookNs() const {
    // It is what lies between the stages. A recorder that falls behind leaves the later ones out, and so always the
    // last.
    if (!cpuNs || !stageNs.contains("Collate")) return 0;
    return std::min(elapsedNs() - std::min(elapsedNs(), allStagesNs()), *cpuNs + queuedNs.value_or(0));
}

std::uint64_t BatchRecord::allStagesNs() const {
    std::uint64_t total = 0;
    for (const auto& [stage, ns] : stageNs) total += ns;
    return total;
}

std::uint64_t BatchRecord::ownNs() const {
    const std::uint64_t total = allStagesNs();
    return std::max(total - std::min(total, queuedNs.value_or(0)), std::min(total, cpuNs.value_or(0)));
}

void Deliveries::apply(const Event& event, const State& state, const Catalog& catalog) {
    now_.reset();
    if (const auto* ended = event.as<event::StageEnded>()) {
        addStage(*ended, state.now);
    } else if (const auto* read = event.as<event::SampleRead>()) {
        if (BatchRecord* batch = record(read->batch)) batch->samples[read->slot] = sampleOf(*read);
    } else if (const auto* hashed = event.as<event::BatchHashed>()) {
        if (BatchRecord* batch = record(hashed->batch)) addHashes(*hashed, *batch);
    } else if (const auto* tensor = event.as<event::TensorDescribed>()) {
        describe(*tensor, state.now);
    } else if (const auto* began = event.as<event::BatchBegan>()) {
        begin(*began, state.now);
    } else if (const auto* ready = event.as<event::BatchReady>()) {
        if (BatchRecord* batch = record(ready->batch))
            std::tie(batch->cpuNs, batch->queuedNs, batch->readyNs) =
                std::tie(ready->cpuNs, ready->queuedNs, state.now.timeNs);
    } else if (const auto* sampled = event.as<event::StackSampled>()) {
        // A batch that hangs would gather them for ever.
        if (BatchRecord* batch = record(sampled->batch); batch && batch->stackSamples.size() < maxSamplesOfBatch)
            batch->stackSamples.emplace_back(*sampled, event.stamp.stack);
    } else if (const auto* collected = event.as<event::GarbageCollected>()) {
        if (BatchRecord* batch = record(collected->batch)) batch->hadFullCollection = true;
    } else if (const auto* delivered = event.as<event::BatchDelivered>()) {
        deliver(*delivered, state, catalog);
    } else if (const auto* consumed = event.as<event::BatchConsumed>()) {
        inFlight_.erase(consumed->batch);
    } else if (const auto* created = event.as<event::LoaderCreated>()) {
        mostRanks_ = std::max<std::size_t>(mostRanks_, created->worldSize);
    } else if (event.as<event::PauseEnded>()) {
        lastPause_ = state.now.sequence;
    }

    countsBatches_ = catalog.measured(Evidence::Batches);
    step_ = countsBatches_ ? static_cast<double>(state.now.batchesDelivered) : state.now.timeNs / 1e9;
    if (countsBatches_) {
        readingDue_ = now_ && now_->steady;
    } else {
        readingDue_ = state.now.timeNs >= startUpNs && state.now.timeNs - lastReadingNs_ >= readingIntervalNs;
        if (readingDue_) lastReadingNs_ = state.now.timeNs;
    }
}

const BatchRecord* Deliveries::inFlight(BatchId batch) const {
    const auto found = inFlight_.find(batch);
    return found == inFlight_.end() ? nullptr : &found->second;
}

std::uint64_t Deliveries::batchesOf(LoaderId loader) const {
    const auto found = totals_.find(loader);
    return found == totals_.end() ? 0 : found->second.batches;
}

BatchRecord* Deliveries::record(BatchId batch) {
    return const_cast<BatchRecord*>(inFlight(batch));
}

void Deliveries::begin(const event::BatchBegan& began, const Moment& now) {
    if (inFlight_.size() >= maxBatchesInFlight + moreInFlightPerRank * mostRanks_) inFlight_.erase(inFlight_.begin());
    const auto [last, isNew] = paces_[began.loader].epochOfWorker.try_emplace(began.worker, began.epoch);
    inFlight_[began.batch] = {began, now.timeNs, std::exchange(last->second, began.epoch) != began.epoch || isNew};
}

void Deliveries::addStage(const event::StageEnded& ended, const Moment& now) {
    BatchRecord* batch = record(ended.batch);
    if (!batch) return;
    batch->stageNs[ended.stage] += ended.durationNs;
    if (!ended.sample) return;
    BatchRecord::Work& work = batch->work[*ended.sample];
    work.totalNs += ended.durationNs;
    if (ended.durationNs > work.slowestNs) work = {work.totalNs, ended.durationNs, ended.stage, now};
}

void Deliveries::describe(const event::TensorDescribed& tensor, const Moment& now) {
    BatchRecord* batch = tensor.field.empty() ? nullptr : record(tensor.batch);
    if (!batch) return;
    event::TensorDescribed& known =
        batch->fields.try_emplace(tensor.field, BatchRecord::Field{{}, now}).first->second.tensor;
    redescribe(known, tensor);
    if (known.collation == Collation::Stack) placeStackedSamples(known, batch->samples.size());
}

void Deliveries::deliver(const event::BatchDelivered& delivered, const State& state, const Catalog& catalog) {
    auto entry = inFlight_.extract(delivered.batch);
    if (!entry) {
        ++unfollowed_;
        return;
    }
    Delivery& delivery = now_.emplace(Delivery{std::move(entry.mapped())});
    const event::BatchBegan& start = delivery.batch.start;
    const auto loader = catalog.loaders.find(start.loader);
    const std::uint64_t prefetched = loader == catalog.loaders.end() ? 0 : loader->second.maxJobs;

    Pace& pace = paces_[start.loader];
    Totals& totals = totals_[start.loader];
    delivery.steady = totals.batches >= std::max(minWarmUpBatches, prefetched) && pace.epoch == start.epoch;
    delivery.timed = delivery.steady && lastPause_ <= pace.last.sequence;
    delivery.loopNs = static_cast<std::uint64_t>(state.now.timeNs - pace.last.timeNs);
    delivery.waitNs = std::min(delivered.waitNs, delivery.loopNs);
    delivery.ownWaitNs = delivered.fetchNs.value_or(delivery.waitNs);
    if (totals.batches++ > 0 && pace.epoch == start.epoch) totals.laterWaitNs += delivery.waitNs;
    totals.samples += delivery.batch.samples.size();
    const auto isFloat = [](const auto& field) { return isFloating(field.second.tensor.dtype); };
    totals.mostFloatFields = std::max(totals.mostFloatFields,
                                      static_cast<std::size_t>(std::ranges::count_if(delivery.batch.fields, isFloat)));
    firstDeliveryNs_ = firstDeliveryNs_.value_or(state.now.timeNs);
    spanNs_ = static_cast<std::uint64_t>(state.now.timeNs - *firstDeliveryNs_);
    pace.epoch = start.epoch;
    pace.last = state.now;
}

std::vector<const BlockState*> storageOfBatch(const event::TensorDescribed& tensor, const State& state) {
    if (tensor.batch == BatchId::None) return {};
    std::set<NodeId> named{tensor.block};
    for (const SamplePlacement& sample : tensor.samples) named.insert(sample.block);
    std::vector<const BlockState*> storage;
    for (const NodeId id : named) {
        const BlockState* block = state.block(id);
        if (!block || !block->live()) continue;
        // A process maps a worker's batch before it knows which one that is.
        const bool isReceived =
            block->allocation.family == AllocatorFamily::Mapping && block->allocation.batch == BatchId::None;
        if (isReceived || block->allocation.batch == tensor.batch) storage.push_back(block);
    }
    return storage;
}

}  // namespace loaderscope::inline findings
