#include "core/findings/pace/loader_times.h"

#include "core/trace/events/event.h"

namespace loaderscope::inline findings {
namespace {

constexpr std::size_t mostBatchCosts = 2048;

BatchCost costOf(const Delivery& delivery, std::vector<std::string>& stages) {
    const BatchRecord& batch = delivery.batch;
    const std::uint64_t ownNs = batch.elapsedNs() - std::min(batch.elapsedNs(), batch.queuedNs.value_or(0));
    const std::uint64_t cpuNs = batch.cpuNs.value_or(ownNs);
    const double hookCpuNs = static_cast<double>(batch.hookNs()) * (1 - batch.queuedShare());
    BatchCost cost{static_cast<float>(static_cast<double>(cpuNs) - hookCpuNs),
                   static_cast<float>(ownNs - std::min(ownNs, cpuNs))};
    if (delivery.timed) cost.stepNs = static_cast<float>(delivery.loopNs - delivery.waitNs);
    for (const auto& [stage, ns] : batch.stageNs) {
        const auto number = static_cast<std::size_t>(std::ranges::find(stages, stage) - stages.begin());
        if (number == stages.size()) stages.push_back(stage);
        cost.stageNs.resize(std::max(cost.stageNs.size(), number + 1));
        cost.stageNs[number] = static_cast<float>(ns);
    }
    return cost;
}

}  // namespace

std::uint64_t handOverNsOf(const event::BatchDelivered& delivered, std::int64_t sinceReadyNs) {
    // A loop that reads ahead has waited for this very batch earlier.
    return std::min(delivered.fetchNs.value_or(delivered.waitNs),
                    static_cast<std::uint64_t>(std::max<std::int64_t>(sinceReadyNs, 0)));
}

std::vector<LoaderTimes::LaterStage> LoaderTimes::laterStages() const {
    const auto count = static_cast<double>(std::max<std::uint64_t>(deliveries, 1));
    std::vector<LaterStage> later{{LaterStage::handOver, static_cast<double>(handOverNs.median())},
                                  {LaterStage::pinning, static_cast<double>(pinningNs) / count},
                                  {LaterStage::copy, static_cast<double>(copyingNs) / count}};
    std::erase_if(later,
                  [&](const LaterStage& stage) { return 20 * stage.ns <= static_cast<double>(loadingNs) / count; });
    return later;
}

void LoadingTimes::apply(const Event& event, const State& state, const Deliveries& deliveries,
                         const Processes& processes) {
    const std::uint32_t process = event.stamp.process;
    if (event.declaration().seenBy == SeenBy::MemoryRules || event.as<event::StageEnded>() ||
        event.as<event::StageBegan>())
        return;
    const auto loaderOfProcess = [&]() -> LoaderTimes* {
        const auto taker = takers_.find(process);
        return taker == takers_.end() ? nullptr : &loaders_[taker->second.loader];
    };
    if (const Delivery* delivery = deliveries.now()) {
        addDelivery(*delivery, event, state.now.timeNs, takers_[process]);
    } else if (const auto* began = event.as<event::BatchBegan>(); began && began->worker) {
        LoaderTimes& loader = loaders_[began->loader];
        const auto taker = takers_.find(takerOfLoader_[began->loader]);
        if (const auto beganNs = taker == takers_.end() ? std::nullopt : std::exchange(taker->second.epochBeganNs, {}))
            loader.startUpNs.add(static_cast<std::uint64_t>(state.now.timeNs - *beganNs));
    } else if (const auto* created = event.as<event::LoaderCreated>()) {
        loaders_[created->loader].declared = *created;
    } else if (const auto* epoch = event.as<event::EpochBegan>()) {
        if (epoch->batches) loaders_[epoch->loader].batchesPerEpoch = epoch->batches;
        takerOfLoader_[epoch->loader] = process;
        takers_[process].loader = epoch->loader;
        takers_[process].epochBeganNs = state.now.timeNs;
    } else if (const auto* pinned = event.as<event::BatchPinned>(); pinned && loaderOfProcess()) {
        loaderOfProcess()->pinningNs += pinned->durationNs;
    } else if (const auto* copy = event.as<event::Transferred>(); copy && loaderOfProcess()) {
        takers_[process].gpu = copy->space;
        loaderOfProcess()->feedsGpu = true;
        loaderOfProcess()->copyingNs += copy->batch == BatchId::None ? 0 : copy->durationNs;
    } else if (const auto* counter = event.as<event::CounterRead>()) {
        if (counter->name == event::CounterRead::deviceBusyPercent) addBusyReading(*counter);
    } else if (const auto* machine = event.as<event::MachineRead>()) {
        cores_ = static_cast<double>(machine->usableMillicores) / 1000;
        mostRanks_ = std::max(mostRanks_, takers_.size());
    } else if (const auto* read = event.as<event::ProcessRead>(); read && processes.find(process)) {
        addReading(*read, *processes.find(process));
    } else if (event.as<event::ProcessEnded>()) {
        takers_.erase(process);
    }
}

void LoadingTimes::addDelivery(const Delivery& delivery, const Event& event, std::int64_t nowNs, Taker& taker) {
    const BatchRecord& batch = delivery.batch;
    LoaderTimes& loader = loaders_[taker.loader = batch.start.loader];
    ++loader.deliveries;
    loader.gpu.addDelivery(delivery);
    loader.loadingNs += batch.ownNs();
    loader.profile.add(batch);
    const auto& delivered = *event.as<event::BatchDelivered>();
    const std::optional<std::uint64_t> cpuNs = delivered.processCpuNs;
    if (const auto beforeNs = std::exchange(taker.cpuNs, cpuNs); beforeNs && cpuNs && delivery.timed) {
        const std::uint64_t notStepsNs = *beforeNs + (batch.start.worker ? 0 : batch.cpuNs.value_or(0));
        loader.stepCpuNs.add(*cpuNs - std::min(*cpuNs, notStepsNs));
    }
    if (batch.isWorkersFirst || batch.readyNs == 0) return;
    if (loader.batches.size() == mostBatchCosts) loader.batches.pop_front();
    loader.batches.push_back(costOf(delivery, loader.stages));
    loader.batchBytes.add(batch.bytes());
    loader.fields = batch.fields.size();
    if (batch.start.worker && delivery.timed) loader.handOverNs.add(handOverNsOf(delivered, nowNs - batch.readyNs));
}

void LoadingTimes::addBusyReading(const event::CounterRead& read) {
    for (const auto& [process, taker] : takers_) {
        if (taker.gpu == read.space) loaders_[taker.loader].gpu.addReading(read.value);
    }
}

void LoadingTimes::addReading(const event::ProcessRead& read, const ProcessRecord& process) {
    if (!process.worker) return;
    std::uint64_t& most = loaders_[process.loader].workerBytes;
    most = std::max(most, process.start.isForked ? read.privateDirtyBytes.value_or(0) : read.anonymousBytes);
}

const LoaderTimes* LoadingTimes::busiest() const {
    const LoaderTimes* best = nullptr;
    for (const auto& [id, loader] : loaders_) {
        if (loader.deliveries == 0) continue;
        if (!best ||
            std::pair(loader.declared.rank, best->deliveries) < std::pair(best->declared.rank, loader.deliveries))
            best = &loader;
    }
    return best;
}

const LoaderTimes* LoadingTimes::loaderOrBusiest(LoaderId loader) const {
    const auto found = loaders_.find(loader);
    return found == loaders_.end() ? busiest() : &found->second;
}

double LoadingTimes::coresPerRank(const Catalog& catalog) const {
    // Each trace of a merged run has had its own cores.
    const double traces =
        std::max(std::strtod(std::string(catalog.attribute(mergedTracesAttribute)).c_str(), nullptr), 1.0);
    return cores_ / std::max(static_cast<double>(mostRanks_) / traces, 1.0);
}

LoadProfile LoadingTimes::profile() const {
    LoadProfile all;
    for (const auto& [id, loader] : loaders_) all.add(loader.profile);
    return all;
}

}  // namespace loaderscope::inline findings
