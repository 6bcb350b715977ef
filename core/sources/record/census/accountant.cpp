#include "core/sources/record/census/accountant.h"

#include "core/base/units.h"
#include "core/sources/record/logs/log_fields.h"
#include "core/trace/events/sink.h"

namespace loaderscope::inline sources {
namespace {

/// A program that has taken no batch for this long will not answer soon.
constexpr std::int64_t censusSilenceNs = 3'000'000'000;
/// Counts from outside take at most a hundredth of a core.
constexpr std::int64_t timePerCountingTime = 100;
constexpr std::uint64_t leastMoveBytes = 16 * MiB;

std::uint64_t riseSince(std::uint64_t now, std::optional<std::uint64_t> before) {
    return now - std::min(now, before.value_or(now));
}

}  // namespace

void Accountant::observe(const Event& event) {
    const std::uint32_t id = event.stamp.process;
    if (event.declaration().seenBy != SeenBy::AllRules) return;
    newestNs_ = std::max(newestNs_, event.stamp.timeNs);
    if (const auto* started = event.as<event::ProcessStarted>()) {
        start(id, *started);
    } else if (const auto* mapped = event.as<event::SegmentMapped>()) {
        segments_[mapped->segment] = {id, *mapped};
    } else if (const auto* unmapped = event.as<event::SegmentUnmapped>()) {
        segments_.erase(unmapped->segment);
    } else if (const auto* space = event.as<event::SpaceDeclared>(); space && space->kind == SpaceKind::Pinned) {
        pinnedSpace_ = space->space;
    } else if (const auto* machine = event.as<event::MachineRead>()) {
        limitBytes_ = machine->memoryLimitBytes;
        hasNewReadings_ = true;
    } else if (const auto found = processes_.find(id); found != processes_.end()) {
        Process& process = found->second;
        if (const auto* read = event.as<event::ProcessRead>()) noteReading(process, *read);
        if (const auto* began = event.as<event::BatchBegan>()) process.isWorker |= began->worker.has_value();
        if (event.as<event::BatchDelivered>() && process.census) process.lastActiveNs = event.stamp.timeNs;
        if (!event.as<event::ProcessEnded>()) return;
        // The first process's memory is left as it was, to be looked at.
        const bool wasCounted = process.isHead && processes_.contains(process.start.parent);
        processes_.erase(found);
        if (wasCounted) context_.emit({event.stamp}, event::CensusTaken{});
    }
}

void Accountant::start(std::uint32_t process, const event::ProcessStarted& started) {
    const auto known = processes_.find(process);
    const bool isHead = processes_.empty() || (known != processes_.end() && known->second.isHead);
    Process fresh{.start = started, .isWorker = started.isForked, .isHead = isHead};
    if (started.isForked && processes_.contains(started.parent))
        fresh.inherited = std::make_shared<const LiveBlocks>(blocksOf_(started.parent));
    processes_.insert_or_assign(process, std::move(fresh));
}

void Accountant::noteReading(Process& process, const event::ProcessRead& read) {
    process.anonymousBytes = read.anonymousBytes;
    if (!process.firstAnonymousBytes) process.firstAnonymousBytes = process.start.isForked ? read.anonymousBytes : 0;
    if (!read.privateDirtyBytes) return;
    process.copiedBytes = *read.privateDirtyBytes;
    if (!process.firstCopiedBytes) process.firstCopiedBytes = process.copiedBytes;
}

std::uint32_t Accountant::headOf(std::uint32_t process) const {
    for (std::size_t steps = 0; steps < processes_.size(); ++steps) {
        const auto found = processes_.find(process);
        if (found == processes_.end()) break;
        if (found->second.isHead) return process;
        process = found->second.start.parent;
    }
    // Its parent has ended.
    const auto first = std::ranges::find_if(processes_, [](const auto& entry) { return entry.second.isHead; });
    return first == processes_.end() ? 0 : first->first;
}

Accountant::Levels Accountant::levelsOf(std::uint32_t head) const {
    Levels levels;
    for (const auto& [id, process] : processes_) {
        if (headOf(id) != head) continue;
        const std::uint64_t growthBytes = std::max(riseSince(process.anonymousBytes, process.firstAnonymousBytes),
                                                   riseSince(process.copiedBytes, process.firstCopiedBytes));
        levels.bytes += growthBytes;
        if (id != head) levels.workersGrowthBytes += growthBytes;
    }
    return levels;
}

void Accountant::poll() {
    if (!std::exchange(hasNewReadings_, false)) return;
    for (auto& [id, process] : processes_) {
        if (!process.isHead) continue;
        const Levels levels = levelsOf(id);
        mostWorkersGrowthBytes_ = std::max(mostWorkersGrowthBytes_, levels.workersGrowthBytes);
        // Once a program has taken its own, what is freed at its end is of no interest.
        const std::uint64_t movedBytes =
            std::max(riseSince(levels.bytes, process.countedLevelBytes),
                     process.census ? 0 : riseSince(process.countedLevelBytes, levels.bytes));
        const bool hasMoved = process.totalBytes == 0 || movedBytes >= std::max(leastMoveBytes, process.totalBytes / 8);
        const std::int64_t nowNs = monotonicNs();
        if (!hasMoved || nowNs < nextCountNs_ || nowNs - process.lastActiveNs < censusSilenceNs) continue;
        countFromOutside(id, newestNs_);
        nextCountNs_ = nowNs + (monotonicNs() - nowNs) * timePerCountingTime;
    }
}

bool Accountant::isCensusRecord(const LogRecord& record) {
    return isOfKind<logged::CensusPart>(record) || isOfKind<logged::CensusEnded>(record);
}

bool Accountant::take(const LogRecord& record) {
    const auto process = processes_.find(record.header.process);
    if (process == processes_.end()) return true;
    if (isOfKind<logged::CensusPart>(record)) {
        const auto part = decodeAs<logged::CensusPart>(record);
        if (part) (part->isOfPages ? process->second.pages : process->second.claims) += part->bytes;
        return part.has_value();
    }
    auto ended = decodeAs<logged::CensusEnded>(record);
    return ended && endCensus({record.header.time_ns, record.header.process, record.header.thread}, process->second,
                              std::move(*ended));
}

bool Accountant::endCensus(const Stamp& stamp, Process& process, logged::CensusEnded ended) {
    event::CensusTaken taken{
        .occasion = ended.occasion, .durationNs = ended.durationNs, .isCutShort = ended.isCutShort};
    const ProcessMemory memory = memoryOf(stamp.process);
    // A census that a fault has cut short leaves parts that do not fit the next. That is no reason to end the log.
    process.census = ProcessCensus::of(
        std::move(ended), std::exchange(process.claims, {}),
        [&](std::uint64_t address) { return memory.blockAt(address); }, memory.census);
    std::optional<ProcessPages> pages = ProcessPages::parse(std::exchange(process.pages, {}), logFolder_);
    if (!pages || !process.census) return true;
    const std::uint32_t formerHead = headOf(stamp.process);
    process.isHead = true;
    process.lastActiveNs = stamp.timeNs;
    if (formerHead != stamp.process && formerHead != 0) countFromOutside(formerHead, stamp.timeNs);
    count(stamp, std::move(*pages), std::move(taken));
    return true;
}

ProcessMemory Accountant::memoryOf(std::uint32_t process) const {
    const Process& known = processes_.at(process);
    ProcessMemory memory{.blocks = blocksOf_(process),
                         .inherited = known.inherited.get(),
                         .census = known.census ? &*known.census : nullptr};
    for (const auto& [id, entry] : segments_) {
        if (entry.first == process)
            (entry.second.space == pinnedSpace_ ? memory.pinnedSegments : memory.gpuSegments).push_back(entry.second);
    }
    return memory;
}

void Accountant::countFromOutside(std::uint32_t head, std::int64_t timeNs) {
    if (auto pages = isReachable(head) ? ProcessPages::read(head, logFolder_) : std::nullopt)
        count({timeNs, head}, std::move(*pages), {.occasion = CensusOccasion::FromOutside});
}

void Accountant::count(const Stamp& stamp, ProcessPages pages, event::CensusTaken census) {
    Process& head = processes_.at(stamp.process);
    ProcessMemory main = memoryOf(stamp.process);
    main.isCensusFresh = census.occasion != CensusOccasion::FromOutside;
    OwnerTree owners(context_, main.census);
    bool hasLostWorker = false;
    for (const auto& [id, process] : processes_) {
        if (id == stamp.process || headOf(id) != stamp.process) continue;
        std::optional<ProcessPages> theirs = isReachable(id) ? ProcessPages::read(id, logFolder_) : std::nullopt;
        ++(!theirs ? census.unreadProcesses : process.isWorker ? census.workers : census.helpers);
        hasLostWorker |= !theirs && process.isWorker && isReachable(id);
        if (!theirs) continue;
        ProcessMemory memory = memoryOf(id);
        memory.place = process.isWorker ? &MemoryOwner::workerBytes : &MemoryOwner::helperBytes;
        if (process.start.isForked && process.start.parent == stamp.process) {
            memory.parentsCensus = main.census;
            memory.parentsBlocks = &main.blocks;
            memory.gpuSegments = main.gpuSegments;
            theirs->markCopies(pages);
        }
        attributeMemory(memory, *theirs, owners, context_.stacks);
    }
    if (hasLostWorker && census.workers == 0) pages.takeOverSharedPages();
    attributeMemory(main, pages, owners, context_.stacks);
    std::move(owners).finish(census);
    std::uint64_t totalBytes = 0;
    for (const MemoryOwner& owner : census.owners) totalBytes += owner.bytes();
    // The census before, which has the workers, is then nearer the truth.
    if (hasLostWorker && census.occasion == CensusOccasion::Delivery && totalBytes < head.totalBytes) return;

    census.rank = head.start.rank;
    census.limitBytes = limitBytes_;
    if (census.occasion != CensusOccasion::WithinStep) {
        head.countedLevelBytes = levelsOf(stamp.process).bytes;
        head.totalBytes = totalBytes;
    }
    context_.emit({stamp}, std::move(census));
}

}  // namespace loaderscope::inline sources
