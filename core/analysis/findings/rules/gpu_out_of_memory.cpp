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
        const auto* failure = event.as<event::OutOfMemory>();
        if (const GpuShortage* shortage = failure ? run.gpu.shortage() : nullptr)
            failures_[failure->space] = describe(*failure, *shortage, run);
        if (failure && failures_.contains(failure->space)) batchesAtLastFailure_ = run.state.now.batchesDelivered;
        if (const Delivery* delivery = run.deliveries.now()) batchBytes_.add(delivery->batch.bytes());
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        for (const auto& [space, failure] : failures_) {
            Finding& finding = judgement.findings.emplace_back(failure);
            if (run.catalog.failure || run.state.now.batchesDelivered <= batchesAtLastFailure_ + 1) continue;
            finding.severity = Severity::Note;
            finding.message += " The program caught the failure and went on.";
        }
        return judgement;
    }

private:
    static constexpr double outsizedRatio = 1.5;

    struct Cause {
        std::string sentence;
        std::string fix;
    };

    Cause findCause(const event::OutOfMemory& failure, const GpuShortage& shortage, const RunSoFar& run) const {
        const SpaceUsage usage = run.state.usage(failure.space);
        const std::uint64_t capacityBytes = run.catalog.space(failure.space)->capacityBytes.value_or(0);
        if (const auto growth = run.gpu.growth(failure.space)) {
            return {fmt::format("Live memory grew by {} per {} until then.",
                                formatBytes(static_cast<std::uint64_t>(growth->perStep)), run.deliveries.stepName()),
                    "keep numbers or host copies from each step, not its tensors"};
        }
        const BatchRecord* batch = run.deliveries.inFlight(failure.batch);
        if (const double ratio = batch ? shareOf(batch->bytes(), batchBytes_.median()) : 0; ratio >= outsizedRatio) {
            return {fmt::format("The batch is {:.1f}× the usual size.", ratio),
                    "cap the size of a sample, or batch by a budget of elements"};
        }
        if (shortage.isFragmented()) {
            return {fmt::format("{} of reserved memory is unused, but in pieces that are each too small.",
                                formatBytes(shortage.trappedBytes)),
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

    static void addTopHolders(const GpuShortage& shortage, const RunSoFar& run, Finding& finding) {
        if (!shortage.holders.empty()) finding.node = shortage.holders.front().largest;
        for (const LineHolding& holder : shortage.holders) {
            const StackFrame* site = run.catalog.site(holder.allocated.stack);
            if (site && site->isUser)
                finding.sites.push_back({formatBytes(holder.bytes) + " allocated", holder.allocated});
            else if (site)
                finding.figures.push_back(
                    {"Allocated" + inFunction(run.catalog, holder.allocated.stack), formatBytes(holder.bytes)});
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

    Finding describe(const event::OutOfMemory& failure, const GpuShortage& shortage, const RunSoFar& run) const {
        const event::SpaceDeclared& space = *run.catalog.space(failure.space);
        const SpaceUsage usage = run.state.usage(failure.space);
        const Cause cause = findCause(failure, shortage, run);
        const std::string setting = shortage.adviceFix();
        Finding finding{
            .subject = space.name,
            .severity = Severity::Error,
            .title = space.name + " runs out of memory",
            .message = fmt::format("A request for {} fails on {}, with {} live{}. {}{}",
                                   formatBytes(failure.requestedBytes), space.name, formatBytes(usage.allocatedBytes),
                                   space.capacityBytes ? " of its " + formatBytes(*space.capacityBytes) : "",
                                   cause.sentence, shortage.adviceSentence()),
            .fix = setting.empty()           ? cause.fix
                   : shortage.isFragmented() ? setting + "; or " + cause.fix
                                             : cause.fix + "; or " + setting,
            .figures = {{"Requested", formatBytes(failure.requestedBytes)},
                        {"Live", formatBytes(usage.allocatedBytes)},
                        {"Reserved", formatBytes(usage.reservedBytes)},
                        {"Free on the device",
                         failure.deviceFreeBytes ? formatBytes(*failure.deviceFreeBytes) : "unknown"}},
            .sites = {{"Requested", run.state.now}},
            .at = run.state.now,
            .batch = failure.batch,
            .possibleCauses = {"retained-batches", "gpu-growth", "gpu-fragmentation"}};
        addTopHolders(shortage, run, finding);
        if (const BatchRecord* batch = run.deliveries.inFlight(failure.batch)) addLargestSample(*batch, finding);
        return finding;
    }

    std::map<SpaceId, Finding> failures_;  ///< The newest on each GPU.
    std::uint64_t batchesAtLastFailure_ = 0;
    RunningQuantiles batchBytes_;
};

}  // namespace

std::unique_ptr<Rule> makeGpuOutOfMemoryRule() {
    return std::make_unique<GpuOutOfMemoryRule>();
}

}  // namespace loaderscope
