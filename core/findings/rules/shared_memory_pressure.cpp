#include "core/findings/evidence/level_series.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <cerrno>
#include <csignal>

namespace loaderscope::inline findings {
namespace {

/// The shared-memory mount, through which workers hand over their batches, is full or filling.
class SharedMemoryPressureRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (run.catalog.spaces.size() != knownSpaces_) noteSpaces(run.catalog);
        if (const auto* read = event.as<event::MachineRead>()) {
            noteReading(*read, run);
        } else if (const auto* call = event.as<event::FileCallFailed>()) {
            if (call->error == ENOSPC && call->path.starts_with("/dev/shm/") && !refusedAt_) refusedAt_ = run.state.now;
        } else if (const auto* signal = event.as<event::SignalReceived>()) {
            if (signal->signal == SIGBUS && signal->address && isShared(*signal->address, run) && !refusedAt_)
                refusedAt_ = run.state.now;
        } else if (const Delivery* delivery = run.deliveries.now(); delivery && delivery->batch.start.worker) {
            noteBatch(delivery->batch, run);
        }
        if (run.deliveries.isReadingDue()) {
            mapped_.read(mappedBytes(run), run.deliveries);
            lastReading_ = run.state.now;
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        if (capacityBytes_ == 0) return {{}, "the shared-memory mount could not be read"};
        const auto growth = mapped_.growth(minRiseBytes, run.deliveries);
        const std::uint64_t ownBytes = peakBytes_ - baselineBytes_;
        const bool isFull = shareOf(peakBytes_, capacityBytes_) >= maxShare && ownBytes > 0 &&
                            largestBatchBytes_ + mappedBytes(run) > 0;
        Finding finding{.fix = "enlarge the mount (docker run --shm-size), use fewer workers or less prefetch, or keep "
                               "batches as uint8",
                        .at = peakAt_};
        if (refusedAt_) {
            finding.severity = Severity::Error;
            finding.title = "Shared memory runs out";
            finding.message = "A process could not get the shared memory that it asked for.";
            finding.at = finding.sites.emplace_back(FindingSite{"Refused", *refusedAt_}).at;
        } else if (growth) {
            finding.title =
                fmt::format("Shared memory grows by {} per {}",
                            formatBytes(static_cast<std::uint64_t>(growth->perStep)), run.deliveries.stepName());
            finding.message = "The program keeps more and more shared segments mapped.";
            finding.fix = keepOnlyValues;
            finding.at = lastReading_;
        } else if (isFull) {
            // Other programs may be the ones that fill it.
            if (shareOf(ownBytes, capacityBytes_) < minOwnShare) finding.severity = Severity::Note;
            finding.title = "Shared memory is nearly full";
            finding.message = "A worker that finds the mount full fails, or dies of a bus error.";
        } else if (leftoverBytes_ > 0) {
            finding.title = "Shared segments outlive the run";
            finding.message =
                fmt::format("{} of PyTorch's segments were still in /dev/shm after the program had ended.",
                            formatBytes(leftoverBytes_));
            finding.fix = "remove /dev/shm/torch_*, and use the file_descriptor sharing strategy, whose segments go "
                          "with their process";
        } else if (neededBytes() > capacityBytes_ - baselineBytes_) {
            finding.severity = Severity::Note;
            finding.title = "Shared memory could not hold a full prefetch queue";
            finding.message = "It will run out if the workers ever get ahead of the loop.";
        } else {
            return {{}, mapped_.whyUndecided(run.deliveries)};
        }
        finding.figures = {
            {"Peak use", withThreshold(fmt::format("{} of {}", formatBytes(peakBytes_), formatBytes(capacityBytes_)),
                                       formatPercent(maxShare))},
            {"Added during this run", formatBytes(ownBytes)}};
        if (growth) {
            finding.figures.push_back({"Growth", withThreshold(formatBytes(growth->rise), formatBytes(minRiseBytes))});
            finding.possibleCauses = {"retained-batches"};
        }
        if (largestBatchBytes_ > 0) {
            finding.figures.push_back({"Largest batch", formatBytes(largestBatchBytes_)});
            finding.figures.push_back({"Needed by full prefetch queues", formatBytes(neededBytes())});
        }
        return {{std::move(finding)}};
    }

private:
    static constexpr double maxShare = 0.8;
    static constexpr double minOwnShare = 0.1;
    static constexpr std::uint64_t minRiseBytes = 64 * MiB;

    static bool isSharedSpace(SpaceId id, const RunSoFar& run) {
        const event::SpaceDeclared* space = run.catalog.space(id);
        return space && space->kind == SpaceKind::Shared;
    }

    void noteSpaces(const Catalog& catalog) {
        knownSpaces_ = catalog.spaces.size();
        sharedSpaces_.clear();
        for (const auto& [id, space] : catalog.spaces) {
            if (space.kind == SpaceKind::Shared) sharedSpaces_.push_back(id);
        }
    }

    std::uint64_t mappedBytes(const RunSoFar& run) const {
        std::uint64_t bytes = 0;
        for (const SpaceId space : sharedSpaces_) bytes += run.state.usage(space).allocatedBytes;
        return bytes;
    }

    /// A segment whose pages were not reserved faults at the first that the mount cannot give.
    static bool isShared(std::uint64_t address, const RunSoFar& run) {
        return std::ranges::any_of(run.state.blocks, [&](const auto& entry) {
            const event::Allocated& block = entry.second.allocation;
            return address - block.address < block.bytes && isSharedSpace(block.space, run);
        });
    }

    void noteReading(const event::MachineRead& read, const RunSoFar& run) {
        leftoverBytes_ = read.leftoverSharedBytes;
        if (!read.sharedUsedBytes || !read.sharedCapacityBytes) return;
        const std::uint64_t used = std::min(*read.sharedUsedBytes, *read.sharedCapacityBytes);
        if (std::exchange(capacityBytes_, *read.sharedCapacityBytes) == 0) baselineBytes_ = used;
        baselineBytes_ = std::min(baselineBytes_, capacityBytes_);
        if (used < peakBytes_) return;
        peakBytes_ = used;
        peakAt_ = run.state.now;
    }

    void noteBatch(const BatchRecord& batch, const RunSoFar& run) {
        const auto loader = run.catalog.loaders.find(batch.start.loader);
        if (loader == run.catalog.loaders.end() || !run.catalog.measured(Evidence::Processes)) return;
        largestBatchBytes_ = std::max(largestBatchBytes_, batch.bytes());
        std::uint64_t& queueBytes = queueBytesByRank_[loader->second.rank];
        queueBytes = std::max(queueBytes, batch.bytes() * (loader->second.maxJobs + 1));
    }

    std::uint64_t neededBytes() const {
        std::uint64_t bytes = 0;
        for (const auto& [rank, queueBytes] : queueBytesByRank_) bytes += queueBytes;
        return bytes;
    }

    std::uint64_t capacityBytes_ = 0;
    std::uint64_t baselineBytes_ = 0;
    std::uint64_t peakBytes_ = 0;
    Moment peakAt_;
    std::uint64_t leftoverBytes_ = 0;
    std::optional<Moment> refusedAt_;
    LevelSeries mapped_;
    std::vector<SpaceId> sharedSpaces_;
    std::size_t knownSpaces_ = 0;
    Moment lastReading_;
    std::uint64_t largestBatchBytes_ = 0;
    std::map<std::uint32_t, std::uint64_t> queueBytesByRank_;
};

}  // namespace

extern const FindingKind sharedMemoryPressureKind{.name = "shared-memory-pressure",
                                                  .makeRule = makeRule<SharedMemoryPressureRule>,
                                                  .needs = Evidence::Processes,
                                                  .alsoUses = Evidence::Allocations | Evidence::Signals,
                                                  .scope = Scope::Machine};

}  // namespace loaderscope::inline findings
