#include "core/findings/causes.h"
#include "core/findings/evidence/statistics.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <algorithm>

namespace loaderscope::inline findings {
namespace {

/// An allocation on a GPU fails. The finding is worded at that moment, while the blocks that filled the GPU are live.
class GpuOutOfMemoryRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        const auto* failure = event.as<event::OutOfMemory>();
        if (const GpuShortage* shortage = failure ? run.gpu.shortage() : nullptr) {
            const BatchRecord* batch = batchOf(*failure, event.stamp.process, run);
            const std::optional<Cause> cause = findCause(*failure, *shortage, batch, run);
            failures_[failure->space] = {describe(*failure, *shortage, batch, run), cause, shortage->adviceSentence(),
                                         shortage->adviceFix(), run.state.usage(failure->space).allocatedBytes};
            keepBlocks(failure->space, run);
        }
        if (failure && failures_.contains(failure->space)) failures_.at(failure->space).sequel = {event.stamp.process};
        const auto* ended = event.as<event::ProcessEnded>();
        for (auto& [space, known] : failures_) {
            // Other ranks go on for a while after one has died.
            if (known.sequel.process != event.stamp.process) continue;
            if (run.deliveries.now()) ++known.sequel.batches;
            if (ended) known.sequel.endedWell = ended->exitCode == 0U;
        }
        if (const Delivery* delivery = run.deliveries.now()) {
            batchBytes_.add(delivery->batch.bytes());
            if (run.catalog.measured(Evidence::GpuMemory)) inUse_[event.stamp.process] = delivery->batch;
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        for (const auto& [space, failure] : failures_) {
            Finding finding = explain(space, failure, run);
            if (!run.catalog.failure && (failure.sequel.batches >= 2 || failure.sequel.endedWell)) {
                finding.severity = Severity::Note;
                finding.message += " The program caught the failure and went on.";
            }
            addOrJoinGpu(judgement.findings, std::move(finding), run.catalog);
        }
        return judgement;
    }

private:
    static constexpr double outsizedRatio = 1.5;
    static constexpr double unevenRatio = 1.25;

    struct Cause {
        enum class Setting { ComesFirst, ComesSecond, OnlyDelays };

        std::string sentence;
        std::string fix;
        Setting setting = Setting::ComesSecond;  ///< Where one of the allocator's helps in a replay.
        bool isOutside = false;                  ///< Other programs are to blame.
    };

    /// What the process did after its failure.
    struct Sequel {
        std::uint32_t process = 0;
        std::uint64_t batches = 0;
        bool endedWell = false;
    };

    struct Failure {
        Finding finding;
        std::optional<Cause> cause;
        std::string adviceSentence;
        std::string adviceFix;
        std::uint64_t liveBytes = 0;
        Sequel sequel;
        /// Their owners are looked up later, since the program takes a census only once the failure has reached it.
        std::vector<BlockState> blocks;
        std::uint64_t reservedBytes = 0;
    };

    void keepBlocks(SpaceId space, const RunSoFar& run) {
        Failure& failure = failures_.at(space);
        failure.reservedBytes = run.state.usage(space).reservedBytes;
        if (run.catalog.isBuiltInLoader()) return;
        for (const auto& [id, block] : run.state.blocks) {
            if (block.live() && block.allocation.space == space) failure.blocks.push_back(block);
        }
    }

    static void addOwners(SpaceId space, const Failure& failure, const RunSoFar& run, Finding& finding) {
        std::vector<const BlockState*> blocks;
        blocks.reserve(failure.blocks.size());
        for (const BlockState& block : failure.blocks) blocks.push_back(&block);
        AccountBuilder builder(run.catalog);
        builder.addGpu(space, failure.reservedBytes, blocks, BlockOwners(run.censuses, run.catalog, finding.at));
        const MemoryAccount account = std::move(builder).finish();
        const BytesByRole& byRole = account.places.front().byRole;
        const auto role = static_cast<MemoryRole>(std::ranges::max_element(byRole) - byRole.begin());
        const auto root =
            std::ranges::find(account.roots, role, [&](std::size_t any) { return account.owners[any].role; });
        if (root == account.roots.end() || role >= MemoryRole::Allocator) return;
        const AccountOwner& owner = account.owners[*root];
        finding.message += fmt::format(" The largest part, {}, is {}{}.",
                                       formatBytes(byRole.at(static_cast<std::size_t>(role))), nameOf(role),
                                       owner.remark.empty() ? ", going by the blocks' stacks"
                                                            : fmt::format(", and {} holds {} of that",
                                                                          account.owners[account.narrowed(*root)].name,
                                                                          formatBytes(owner.bytes())));
        addLargestOwners(account, space, finding);
    }

    /// The built-in loader fails as it makes a batch, and a program as it uses one.
    const BatchRecord* batchOf(const event::OutOfMemory& failure, std::uint32_t process, const RunSoFar& run) const {
        const auto inUse = inUse_.find(process);
        return inUse != inUse_.end() && inUse->second.start.batch == failure.batch
                   ? &inUse->second
                   : run.deliveries.inFlight(failure.batch);
    }

    static std::optional<Cause> findCauseOutside(const event::OutOfMemory& failure, const RunSoFar& run) {
        const std::uint64_t reservedBytes = run.state.usage(failure.space).reservedBytes;
        const std::uint64_t capacityBytes = run.catalog.space(failure.space)->capacityBytes.value_or(0);
        if (reservedBytes + failure.requestedBytes > capacityBytes) return std::nullopt;
        if (const std::uint64_t besideBytes = bytesReservedBeside(failure.space, run.state, run.catalog);
            2 * besideBytes > reservedBytes) {
            return Cause{fmt::format("This run's other processes and allocators hold {} on the same GPU.",
                                     formatBytes(besideBytes)),
                         "give each rank a GPU of its own with torch.cuda.set_device, load checkpoints with "
                         "map_location, and limit what other libraries reserve"};
        }
        const std::uint64_t accountedBytes = reservedBytes + failure.deviceFreeBytes.value_or(capacityBytes);
        if (capacityBytes <= accountedBytes || capacityBytes - accountedBytes <= reservedBytes) return std::nullopt;
        return Cause{fmt::format("{} is in use outside this allocator.", formatBytes(capacityBytes - accountedBytes)),
                     "stop the other programs on this GPU, or choose another GPU", Cause::Setting::ComesSecond, true};
    }

    std::optional<Cause> findCause(const event::OutOfMemory& failure, const GpuShortage& shortage,
                                   const BatchRecord* batch, const RunSoFar& run) const {
        if (const std::optional<GpuGrowth> growth = run.gpuLevels.growth(failure.space)) {
            return Cause{
                fmt::format("Live memory grew by {} per {} until then.",
                            formatBytes(static_cast<std::uint64_t>(growth->perStep)), run.deliveries.stepName()),
                "keep numbers or detached host copies from each step, not its tensors", Cause::Setting::OnlyDelays};
        }
        if (const double ratio = batch ? shareOf(batch->bytes(), batchBytes_.median()) : 0; ratio >= outsizedRatio) {
            return Cause{fmt::format("The batch is {:.1f}× the usual size.", ratio),
                         "cap the size of a sample, or batch by a budget of elements"};
        }
        if (shortage.isFragmented()) {
            return Cause{fmt::format("{} of reserved memory is unused, but in pieces that are each too small.",
                                     formatBytes(shortage.trappedBytes)),
                         "give batches a few fixed shapes, or run the largest batch first", Cause::Setting::ComesFirst};
        }
        return findCauseOutside(failure, run);
    }

    /// It is judged over the whole run, since at the failure the other ranks may only have been behind.
    std::optional<Cause> findUnevenness(SpaceId failed, std::uint64_t liveBytes, const RunSoFar& run) const {
        const event::SpaceDeclared& space = *run.catalog.space(failed);
        std::uint64_t others = 0;
        std::uint64_t mostBytes = 0;
        for (const auto& [id, other] : run.catalog.spaces) {
            const std::uint64_t peakBytes = run.gpuLevels.peak(id).bytes;
            const bool isOnSameDevice = id == failed || (!space.uuid.empty() && other.uuid == space.uuid);
            // A few stray tensors make no replica.
            if (isOnSameDevice || other.isUncached || 10 * peakBytes <= liveBytes || failures_.contains(id)) continue;
            ++others;
            mostBytes = std::max(mostBytes, peakBytes);
        }
        if (others == 0 || shareOf(liveBytes, mostBytes) < unevenRatio) return std::nullopt;
        return Cause{fmt::format("The GPUs are loaded unevenly: {} never held more than {}.",
                                 others == 1 ? "the other one" : fmt::format("the other {}", others),
                                 formatBytes(mostBytes)),
                     "spread what only this GPU holds; DataParallel gathers outputs and keeps the optimizer on its "
                     "first GPU, and DistributedDataParallel does not"};
    }

    Finding explain(SpaceId space, const Failure& failure, const RunSoFar& run) const {
        const std::optional<Cause> uneven = findUnevenness(space, failure.liveBytes, run);
        // The steps since may have shown that it was no lasting growth.
        const bool isDisproved =
            failure.cause && failure.cause->setting == Cause::Setting::OnlyDelays && !run.gpuLevels.growth(space);
        const std::optional<Cause> found = isDisproved ? std::nullopt : failure.cause;
        Cause cause = found.value_or(uneven.value_or(
            Cause{"What one step needs does not fit.", "use a smaller batch, or make the samples smaller"}));
        Finding finding = failure.finding;
        addOwners(space, failure, run, finding);
        const std::optional<GpuGrowth> growth = run.gpuLevels.growth(space);
        const std::optional<NamedHolder> holder = growth ? growth->holder(run.censuses) : std::nullopt;
        if (holder && cause.setting == Cause::Setting::OnlyDelays)
            cause.sentence.insert(cause.sentence.size() - 1, ", kept by " + holder->name);
        finding.message += ' ' + cause.sentence + (found && uneven ? ' ' + uneven->sentence : "");
        finding.fix = cause.fix;
        // Neither the program's code nor PyTorch's allocator is there to be changed.
        if (run.catalog.isBuiltInLoader()) {
            if (!cause.isOutside)
                finding.fix =
                    "use a smaller batch (--batch-size), less --prefetch, or smaller samples (--resize, --crop)";
            return finding;
        }
        if (cause.setting == Cause::Setting::OnlyDelays) return finding;
        finding.message += failure.adviceSentence;
        if (failure.adviceFix.empty()) return finding;
        finding.fix = cause.setting == Cause::Setting::ComesFirst ? failure.adviceFix + "; or " + cause.fix
                                                                  : cause.fix + "; or " + failure.adviceFix;
        return finding;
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
        // Where all are alike, none is to blame.
        std::uint64_t largestBytes = UINT64_MAX;
        for (const auto& [slot, sample] : batch.samples) largestBytes = std::min(largestBytes, batch.dataBytesIn(slot));
        if (batch.samples.size() == 1) largestBytes = 0;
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

    static Finding describe(const event::OutOfMemory& failure, const GpuShortage& shortage, const BatchRecord* batch,
                            const RunSoFar& run) {
        const event::SpaceDeclared& space = *run.catalog.space(failure.space);
        const SpaceUsage usage = run.state.usage(failure.space);
        Finding finding{
            .subject = space.name,
            .severity = Severity::Error,
            .title = space.name + " runs out of memory",
            .message = fmt::format("A request for {} fails on {}, with {} live{}.", formatBytes(failure.requestedBytes),
                                   space.name, formatBytes(usage.allocatedBytes),
                                   space.capacityBytes ? " of its " + formatBytes(*space.capacityBytes) : ""),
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
        if (batch) addLargestSample(*batch, finding);
        return finding;
    }

    std::map<SpaceId, Failure> failures_;         ///< The newest on each GPU.
    std::map<std::uint32_t, BatchRecord> inUse_;  ///< By process.
    RunningQuantiles batchBytes_;
};

}  // namespace

extern const FindingKind gpuOutOfMemoryKind{.name = "gpu-out-of-memory",
                                            .makeRule = makeRule<GpuOutOfMemoryRule>,
                                            .needs = Evidence::GpuMemory,
                                            .shownIn = ShownIn::FullGpu};

}  // namespace loaderscope::inline findings
