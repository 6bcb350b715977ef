#include "core/views/index/history.h"

#include "core/trace/events/codec.h"
#include "core/trace/events/event.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline views {
namespace {

constexpr Sequence eventsPerSparseTime = 64;

template <class Map> auto* entryOf(Map& map, typename Map::key_type key) {
    const auto found = map.find(key);
    return found == map.end() ? nullptr : &found->second;
}

}  // namespace

void History::apply(const Event& event, const State& state) {
    head_ = state.now;
    const bool isExact = head_.sequence < exactEvents;
    if (head_.sequence % (isExact ? eventsPerSparseTime : HistoryChunk::eventsPerMark) == 0)
        sparseTimes_.push_back({head_.sequence, head_.timeNs});
    applyAtHead(event);
    visitChangedSpaces(event, state, [&](SpaceId space) {
        const UsageMark mark = usageMarkOf(state, space);
        head_.sequence < exactEvents ? spaces_[space].add(mark) : spaces_[space].addCoarsely(mark);
    });
}

bool History::apply(const HistoryChunk& historyChunk, const std::function<void(const Event&)>& visit) {
    const bool isSound = historyChunk.visitEntries([&](const Moment& at, const Event& event) {
        head_ = at;
        applyAtHead(event);
        visit(event);
    });
    if (!isSound) return false;
    for (const UsageMark& mark : historyChunk.usage) spaces_[mark.space].add(mark);
    for (const Moment& moment : historyChunk.times) sparseTimes_.push_back({moment.sequence, moment.timeNs});
    head_ = historyChunk.times.back();
    return true;
}

void History::noteProcess(const Event& event) {
    const Stamp& stamp = event.stamp;
    if (stamp.process == 0) return;
    if (std::exchange(lastThread_, stamp.thread) != stamp.thread) processOfThread_[stamp.thread] = stamp.process;
    if (const auto* started = event.as<event::ProcessStarted>()) {
        const bool isFirst = processNames_.empty();
        processOfThread_[stamp.process] = stamp.process;
        std::string& name = processNames_[stamp.process];
        if (name.empty()) name = isFirst ? "Main process" : fmt::format("Process {}", stamp.process);
        if (started->rank && !started->isForked) name = fmt::format("Rank {}", *started->rank);
    } else if (const auto* began = event.as<event::BatchBegan>(); began && began->worker) {
        // Where the workers are threads, the process is still the main one.
        const auto name = stamp.thread == stamp.process ? processNames_.find(stamp.process) : processNames_.end();
        if (name == processNames_.end() || !(name->second.starts_with("Process ") || name->second.starts_with("Rank ")))
            return;
        name->second = fmt::format("Worker {}", *began->worker);
        if (const std::uint32_t rank = loaders_[began->loader].rank; rank > 0)
            name->second += fmt::format(" of rank {}", rank);
    }
}

const std::string& History::processNameOf(std::uint32_t thread) const {
    static const std::string first = "Main process";
    const std::uint32_t* process = entryOf(processOfThread_, thread);
    const std::string* name = process ? entryOf(processNames_, *process) : nullptr;
    return name ? *name : first;
}

void History::applyAtHead(const Event& event) {
    noteProcess(event);
    if (event.as<event::Allocated>()) {
        if (const auto [number, isNew] = siteNumbers_.try_emplace(head_.stack); isNew)
            number->second = numberOfSite_.emplace(siteOfStack_[head_.stack], numberOfSite_.size()).first->second;
    } else if (const auto* ended = event.as<event::StageEnded>()) {
        if (stageNumber(ended->stage) == stageNames_.size()) stageNames_.push_back(ended->stage);
    } else if (const auto* counter = event.as<event::CounterRead>()) {
        if (counter->name == event::CounterRead::processUsedBytes)
            spaces_[counter->space].processUsedBytes.emplace_back(head_.timeNs, counter->value);
        if (counter->name != event::CounterRead::deviceUsedBytes) return;
        SpaceHistory& space = spaces_[counter->space];
        space.deviceUsedBytes.emplace_back(head_.timeNs, counter->value);
        space.peakDeviceUsedBytes = std::max(space.peakDeviceUsedBytes, counter->value);
    } else if (const auto* defined = event.as<event::StackDefined>(); defined && !defined->frames.empty()) {
        const auto user = std::ranges::find_if(defined->frames, &StackFrame::isUser);
        const StackFrame& site = user == defined->frames.end() ? defined->frames.front() : *user;
        siteOfStack_[defined->stack] = fmt::format("{}:{}:{}", site.file, site.line, site.function);
    } else if (event.as<event::CensusTaken>()) {
        censuses_.apply(event, head_);
    } else if (const auto* seen = event.as<event::LossSeen>()) {
        addLoss(*seen);
    } else if (const auto* taken = event.as<event::StepTaken>()) {
        addStep(*taken);
    } else {
        applyToBatches(event);
    }
}

void History::applyToBatches(const Event& event) {
    if (const auto* began = event.as<event::BatchBegan>()) {
        const LoaderRecord& loader = loaders_[began->loader];
        batches_.emplace(
            began->batch,
            BatchLife{.start = *began, .began = head_, .rank = loader.rank, .loaderNumber = loader.number});
        batchByNumber_.emplace(began->number, began->batch);
    } else if (const auto* ready = event.as<event::BatchReady>()) {
        BatchLife* record = entryOf(batches_, ready->batch);
        if (!record) return;
        record->ready = head_;
        loads_[{record->rank, record->start.worker}].push_back({record->began.timeNs, head_.timeNs, ready->batch});
    } else if (const auto* delivered = event.as<event::BatchDelivered>()) {
        BatchLife* record = entryOf(batches_, delivered->batch);
        if (!record || record->delivered) return;
        record->delivered = head_;
        record->isGuess = delivered->isGuess;
        record->waitNs =
            static_cast<std::int64_t>(std::min(delivered->waitNs, static_cast<std::uint64_t>(head_.timeNs)));
        deliveries_.push_back(delivered->batch);
        deliveriesByRank_[record->rank].push_back(delivered->batch);
        ++loaders_[record->start.loader].delivered;
    } else if (const auto* consumed = event.as<event::BatchConsumed>()) {
        if (BatchLife* record = entryOf(batches_, consumed->batch)) record->consumed = head_;
    } else if (const auto* epoch = event.as<event::EpochBegan>(); epoch && epoch->batches) {
        loaders_[epoch->loader].batchesPerEpoch = epoch->batches;
    } else if (const auto* finished = event.as<event::EpochEnded>(); finished && finished->complete) {
        LoaderRecord& loader = loaders_[finished->loader];
        if (!loader.batchesPerEpoch) loader.batchesPerEpoch = std::max(loader.delivered, finished->batches);
    } else if (const auto* created = event.as<event::LoaderCreated>()) {
        const auto [loader, isNew] = loaders_.try_emplace(created->loader, LoaderRecord{created->rank});
        if (isNew) loader->second.number = loadersByRank_[created->rank]++;
        if (created->batchesPerEpoch) loader->second.batchesPerEpoch = created->batchesPerEpoch;
    }
}

void History::addLoss(const event::LossSeen& seen) {
    BatchLife* record = entryOf(batches_, seen.batch);
    if (!record || !record->delivered || record->loss) return;
    record->loss = seen.loss();
    TrainingHistory& training = trainingByRank_[record->rank];
    if (!training.withLoss.empty() &&
        batches_.at(training.withLoss.back()).delivered->sequence > record->delivered->sequence)
        return;
    training.withLoss.push_back(seen.batch);
    // The bits of floats of one sign are in the order of their magnitudes.
    constexpr std::uint32_t signBit = 1U << 31;
    const std::uint32_t rank = seen.loss() < 0 ? ~seen.bits : seen.bits | signBit;
    training.lossRanks.append(rank);
}

void History::addStep(const event::StepTaken& taken) {
    const BatchLife* first = batch(taken.first);
    if (first && first->delivered && batch(taken.last))
        trainingByRank_[first->rank].steps.push_back({taken.first, taken.last, *first->delivered, head_});
}

bool History::hasStepBetween(const BatchLife& earlier, const BatchLife& later) const {
    const TrainingHistory* training = entryOf(trainingByRank_, earlier.rank);
    if (!training) return false;
    const auto next = std::ranges::upper_bound(training->steps, earlier.delivered->sequence, {},
                                               [](const OptimizerStep& step) { return step.taken.sequence; });
    return next != training->steps.end() && next->taken.sequence < later.delivered->sequence;
}

const BatchLife* History::batch(BatchId id) const {
    return entryOf(batches_, id);
}

std::size_t History::deliveriesUpTo(Sequence sequence) const {
    const auto deliveredAt = [&](BatchId id) { return batches_.at(id).delivered->sequence; };
    return static_cast<std::size_t>(std::ranges::upper_bound(deliveries_, sequence, {}, deliveredAt) -
                                    deliveries_.begin());
}

std::optional<std::uint64_t> History::batchesPerEpoch(LoaderId loader) const {
    const LoaderRecord* record = entryOf(loaders_, loader);
    return record ? record->batchesPerEpoch : std::nullopt;
}

const BatchLife* History::batchNumbered(std::uint64_t number) const {
    const BatchId* id = entryOf(batchByNumber_, number);
    return id ? batch(*id) : nullptr;
}

std::uint32_t History::stageNumber(const std::string& name) const {
    return static_cast<std::uint32_t>(std::ranges::find(stageNames_, name) - stageNames_.begin());
}

std::uint32_t History::siteNumber(StackId stack) const {
    const std::uint32_t* number = entryOf(siteNumbers_, stack);
    return number ? *number : 0;
}

Sequence History::sequenceBefore(std::int64_t timeNs) const {
    const auto later = std::ranges::upper_bound(sparseTimes_, timeNs, {}, &UsageCurve::Change::timeNs);
    return later == sparseTimes_.begin() ? 0 : later[-1].sequence;
}

}  // namespace loaderscope::inline views
