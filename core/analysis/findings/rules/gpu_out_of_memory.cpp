#include "core/analysis/findings/rule.h"
#include "core/analysis/findings/statistics.h"
#include "core/analysis/findings/wording.h"
#include "core/events/event.h"

#include <algorithm>

namespace loaderscope {
namespace {

/// An allocation on a GPU fails. The finding is worded at that moment, while the blocks that filled the GPU are live.
class GpuOutOfMemoryRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* failure = event.as<event::OutOfMemory>()) {
            const event::SpaceDeclared* space = run.catalog.space(failure->space);
            if (space && space->kind == SpaceKind::Gpu) failures_[failure->space] = describe(*failure, *space, run);
        }
        if (const Delivery* delivery = run.deliveries.now()) batchBytes_.add(delivery->batch.bytes());
        if (!run.deliveries.isReadingDue()) return;
        for (const auto& [id, space] : run.catalog.spaces) {
            if (space.kind == SpaceKind::Gpu)
                levels_[id].add(run.state.usage(id).allocatedBytes, run.deliveries.step());
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        for (const auto& [space, failure] : failures_) {
            Finding& finding = judgement.findings.emplace_back(failure);
            if (run.catalog.failure || run.state.now.batchesDelivered <= failure.at.batchesDelivered + 1) continue;
            finding.severity = Severity::Note;
            finding.message += " The program caught the failure and went on.";
        }
        return judgement;
    }

private:
    static constexpr std::uint64_t minGrowthBytes = 32 * MiB;
    static constexpr double outsizedRatio = 1.5;
    static constexpr double minFragmentedShare = 0.2;

    struct Cause {
        std::string sentence;
        std::string fix;
    };

    Cause findCause(const event::OutOfMemory& failure, const event::SpaceDeclared& space, const RunSoFar& run) const {
        const SpaceUsage usage = run.state.usage(failure.space);
        const std::uint64_t capacityBytes = space.capacityBytes.value_or(0);
        const auto levels = levels_.find(failure.space);
        const auto growth = levels == levels_.end() ? std::nullopt : levels->second.growth();
        if (growth && growth->rise >= minGrowthBytes) {
            return {fmt::format("Live memory grew by {} per {} until then.",
                                formatBytes(static_cast<std::uint64_t>(growth->perStep)), run.deliveries.stepName()),
                    "keep numbers or host copies from each step, not its tensors"};
        }
        const BatchRecord* batch = run.deliveries.inFlight(failure.batch);
        if (const double ratio = batch ? shareOf(batch->bytes(), batchBytes_.median()) : 0; ratio >= outsizedRatio) {
            return {fmt::format("The batch is {:.1f}× the usual size.", ratio),
                    "cap the size of a sample, or batch by a budget of elements"};
        }
        const std::uint64_t idleBytes = usage.reservedBytes - std::min(usage.allocatedBytes, usage.reservedBytes);
        if (idleBytes >= failure.requestedBytes && shareOf(idleBytes, usage.reservedBytes) >= minFragmentedShare) {
            return {fmt::format("{} of reserved memory is unused, but in pieces that are each too small.",
                                formatBytes(idleBytes)),
                    "give batches a few fixed shapes, or run the largest batch first"};
        }
        const std::uint64_t accountedBytes = usage.reservedBytes + failure.deviceFreeBytes.value_or(capacityBytes);
        if (capacityBytes > accountedBytes && capacityBytes - accountedBytes > usage.reservedBytes &&
            usage.reservedBytes + failure.requestedBytes <= capacityBytes) {
            return {fmt::format("{} is in use outside this allocator.", formatBytes(capacityBytes - accountedBytes)),
                    "stop the other programs on this GPU, or choose another GPU"};
        }
        return {"What one step needs does not fit.", "use a smaller batch, or make the samples smaller"};
    }

    static void addTopHolders(SpaceId space, const RunSoFar& run, Finding& finding) {
        std::map<StackId, std::uint64_t> bytesByStack;
        std::uint64_t largestBytes = 0;
        for (const auto& [id, block] : run.state.blocks) {
            if (!block.live() || block.allocation.space != space) continue;
            bytesByStack[block.allocated.stack] += block.allocation.bytes;
            if (block.allocation.bytes <= largestBytes) continue;
            largestBytes = block.allocation.bytes;
            finding.node = id;
        }
        for (int listed = 0; listed < 3 && !bytesByStack.empty(); ++listed) {
            const auto top = std::ranges::max_element(bytesByStack, {}, [](const auto& entry) { return entry.second; });
            if (const std::string where = inFunction(run.catalog, top->first); !where.empty())
                finding.figures.push_back({"Allocated" + where, formatBytes(top->second)});
            bytesByStack.erase(top);
        }
    }

    static void addLargestSample(const BatchRecord& batch, Finding& finding) {
        std::uint64_t largestBytes = 0;
        for (const auto& [slot, sample] : batch.samples) {
            if (batch.dataBytesIn(slot) <= largestBytes) continue;
            largestBytes = batch.dataBytesIn(slot);
            finding.samples = {sample.index};
        }
        if (finding.samples.empty()) return;
        finding.figures.push_back({fmt::format("Batch {}", batch.start.number),
                                   fmt::format("{}; its largest sample, {}, has {}", formatBytes(batch.bytes()),
                                               finding.samples.front(), formatBytes(largestBytes))});
    }

    Finding describe(const event::OutOfMemory& failure, const event::SpaceDeclared& space, const RunSoFar& run) const {
        const SpaceUsage usage = run.state.usage(failure.space);
        const Cause cause = findCause(failure, space, run);
        Finding finding{.subject = space.name,
                        .severity = Severity::Error,
                        .title = space.name + " runs out of memory",
                        .message = fmt::format(
                            "A request for {} fails on {}, with {} live{}. {}", formatBytes(failure.requestedBytes),
                            space.name, formatBytes(usage.allocatedBytes),
                            space.capacityBytes ? " of its " + formatBytes(*space.capacityBytes) : "", cause.sentence),
                        .fix = cause.fix,
                        .figures = {{"Requested", formatBytes(failure.requestedBytes)},
                                    {"Live", formatBytes(usage.allocatedBytes)},
                                    {"Reserved", formatBytes(usage.reservedBytes)},
                                    {"Free on the device",
                                     failure.deviceFreeBytes ? formatBytes(*failure.deviceFreeBytes) : "unknown"}},
                        .sites = {{"Requested", run.state.now}},
                        .at = run.state.now,
                        .batch = failure.batch};
        addTopHolders(failure.space, run, finding);
        if (const BatchRecord* batch = run.deliveries.inFlight(failure.batch)) addLargestSample(*batch, finding);
        return finding;
    }

    std::map<SpaceId, Finding> failures_;  ///< The newest on each GPU.
    std::map<SpaceId, GrowthSeries> levels_;
    RunningQuantiles batchBytes_;
};

}  // namespace

std::unique_ptr<Rule> makeGpuOutOfMemoryRule() {
    return std::make_unique<GpuOutOfMemoryRule>();
}

}  // namespace loaderscope
