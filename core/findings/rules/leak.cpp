#include "core/findings/causes.h"
#include "core/findings/evidence/handle_faults.h"
#include "core/findings/evidence/level_series.h"
#include "core/findings/owners/named_holders.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <set>
#include <unordered_map>

namespace loaderscope::inline findings {
namespace {

/// The host memory that one line keeps alive grows.
///
/// What is allocated for a batch counts only once the batch is consumed, so a filling prefetch queue is no leak. A
/// batch's own tensors never count: keeping those is retained-batches.
class LeakRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* allocation = event.as<event::Allocated>()) {
            noteAllocation(*allocation, run);
        } else if (const auto* freed = event.as<event::Freed>()) {
            if (const BlockState* block = run.state.block(freed->block)) forget(*block, run);
        } else if (const auto* tensor = event.as<event::TensorDescribed>()) {
            for (const BlockState* block : storageOfBatch(*tensor, run.state)) forget(*block, run);
        } else if (const auto* consumed = event.as<event::BatchConsumed>()) {
            countWhatRemains(consumed->batch, run);
        } else if (const auto* destroyed = event.as<event::ObjectDestroyed>()) {
            if (const ObjectState* object = run.state.object(destroyed->object)) noteOrphans(*object, run);
        } else if (const auto* ended = event.as<event::EpochEnded>(); ended && ended->complete) {
            ++epochs_;
        } else if (event.as<event::ProcessEnded>()) {
            keepGrowthInWorkers(event.stamp.process, run);
        }
        handles_.observe(event, run);
        if (isReadingDue(run)) read(run);
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement{{}, unused_.whyUndecided(run.deliveries)};
        addGrowingLines(run, judgement.findings);
        const auto unexplained = unexplained_.growth(minUnexplainedBytes, run.deliveries);
        if (unexplained && judgement.findings.empty())
            judgement.findings.push_back(describeUnexplained(*unexplained, run));
        handles_.judge(run, judgement.findings);
        return judgement;
    }

private:
    static constexpr std::uint64_t smallBlockBytes = 4 * KiB;
    static constexpr std::uint64_t minRiseBytes = 16 * MiB;
    static constexpr std::uint64_t minUnexplainedBytes = 256 * MiB;
    /// Most lines never hold this much, and are not worth reading.
    static constexpr std::uint64_t minReadBytes = 256 * KiB;

    struct Site {
        std::optional<LevelSeries> levels;
        std::int64_t firstReadNs = 0;
        std::map<NodeId, std::uint64_t> blocks;  ///< Their sizes.
        std::uint64_t bytes = 0;
        std::uint64_t orphans = 0;  ///< Blocks that outlived their last owner.
        std::string lastOwner;
        Moment lastOwnerDied;
        std::optional<Finding> inEndedWorkers;

        // At the newest reading, which unlike the end of the run comes before any tidying up.
        std::uint64_t blocksRead = 0;
        std::uint64_t bytesRead = 0;
        NodeId exhibit{};
        Moment exhibitAllocated;
    };

    /// One thing that is kept, such as a graph, often has parts from several lines. The largest stands for them.
    void addGrowingLines(const RunSoFar& run, std::vector<Finding>& findings) const {
        std::multimap<std::uint64_t, Finding, std::greater<>> byBytes;
        for (const auto& [line, site] : sites_) {
            if (const auto growth = site.levels ? site.levels->growth(minRiseBytes, run.deliveries) : std::nullopt)
                byBytes.emplace(site.bytesRead, describe(line, site, *growth, run));
            else if (site.inEndedWorkers)
                byBytes.emplace(site.bytesRead, *site.inEndedWorkers);
        }
        for (auto& [bytes, finding] : byBytes) {
            const Finding& next = finding;
            const auto same = std::ranges::find_if(findings, [&](const Finding& known) {
                return known.fix == next.fix && known.severity == next.severity;
            });
            const std::string where = inFunction(run.catalog, next.sites.front().at.stack);
            if (same != findings.end())
                joinFinding(*same, next, {"Also", next.title + where}, run.catalog);
            else if (findings.size() < maxFindings)
                findings.push_back(std::move(finding));
        }
    }

    /// A recorded program with no loader may be over in a second, and nothing marks the end of its start-up. So it is
    /// read often, and each line is judged from when it first holds memory.
    static bool goesByClock(const RunSoFar& run) {
        return run.catalog.measured(Evidence::Processes) && !run.catalog.measured(Evidence::Batches);
    }

    bool isReadingDue(const RunSoFar& run) const {
        constexpr std::int64_t intervalNs = 5'000'000;
        if (!goesByClock(run)) return run.deliveries.isReadingDue();
        return run.state.now.timeNs - lastReading_.timeNs >= intervalNs && !run.catalog.exit;
    }

    Site& siteOf(const BlockState& block, const RunSoFar& run) {
        // A module may run the whole training loop as it is imported.
        const bool isStartingUp = block.allocated.batchesDelivered == 0;
        Site*& site = (isStartingUp ? siteAtStartUp_ : siteByStack_)[block.allocated.stack];
        if (site) return *site;
        const bool isLoadingCode = isStartingUp && isInImport(run.catalog, block.allocated.stack);
        site = isLoadingCode ? &imports_ : &sites_[lineOf(run.catalog, block.allocated.stack)];
        return *site;
    }

    void noteAllocation(const event::Allocated& allocation, const RunSoFar& run) {
        const event::SpaceDeclared* space = run.catalog.space(allocation.space);
        if (space && (space->kind == SpaceKind::Gpu || space->kind == SpaceKind::Shared)) return;
        smallBlocks_ += allocation.bytes < smallBlockBytes ? 1 : 0;
        ++blocks_;
        if (run.state.batch(allocation.batch))
            inFlight_.emplace(allocation.batch, allocation.block);
        else
            count(allocation.block, run);
    }

    void count(NodeId id, const RunSoFar& run) {
        const BlockState* block = run.state.block(id);
        if (!block) return;
        Site& site = siteOf(*block, run);
        const std::size_t before = site.blocks.size();
        site.blocks.emplace_hint(site.blocks.end(), id, block->allocation.bytes);
        if (site.blocks.size() > before) site.bytes += block->allocation.bytes;
        if (site.levels || site.bytes < minReadBytes) return;
        site.levels = goesByClock(run) ? LevelSeries() : unused_;
        site.firstReadNs = run.state.now.timeNs;
        readSites_.push_back(&site);
    }

    void countWhatRemains(BatchId batch, const RunSoFar& run) {
        for (auto next = inFlight_.lower_bound({batch, NodeId::None}); next != inFlight_.end() && next->first == batch;
             next = inFlight_.erase(next))
            count(next->second, run);
    }

    void forget(const BlockState& block, const RunSoFar& run) {
        if (inFlight_.erase({block.allocation.batch, block.allocation.block}) != 0) return;
        Site& site = siteOf(block, run);
        if (site.blocks.empty()) return;
        // Ids rise, and most blocks are freed before the next is made.
        const auto newest = std::prev(site.blocks.end());
        const auto counted =
            newest->first == block.allocation.block ? newest : site.blocks.find(block.allocation.block);
        if (counted == site.blocks.end()) return;
        site.bytes -= counted->second;
        site.blocks.erase(counted);
    }

    /// A worker's memory goes with it, so over several epochs a leak there is a saw and not a rise.
    void keepGrowthInWorkers(std::uint32_t process, const RunSoFar& run) {
        const ProcessRecord* ended = run.processes.find(process);
        if (!ended || !ended->worker) return;
        for (auto& [line, site] : sites_) {
            if (!site.levels || site.inEndedWorkers) continue;
            // A worker loads on its first thread, whose id is that of the process.
            const ProcessRecord* holder = run.processes.find(site.exhibitAllocated.thread);
            if (!holder || !holder->worker || holder->loader != ended->loader) continue;
            if (const auto growth = site.levels->growth(minRiseBytes, run.deliveries)) {
                site.inEndedWorkers = describe(line, site, *growth, run);
                site.inEndedWorkers->message += " It is given back only when the workers end.";
            }
        }
    }

    void noteOrphans(const ObjectState& dead, const RunSoFar& run) {
        for (const auto& [target, link] : dead.links) {
            const BlockState* block = run.state.block(target);
            if (!block || !block->live() || block->holders > 1 || link.relation != Relation::Owns) continue;
            Site& site = siteOf(*block, run);
            ++site.orphans;
            site.lastOwner = dead.creation.type;
            site.lastOwnerDied = run.state.now;
        }
    }

    void read(const RunSoFar& run) {
        unused_.read(0, run.deliveries);
        lastReading_ = run.state.now;
        readUnexplained(run);
        for (Site* large : readSites_) {
            Site& site = *large;
            site.levels->read(site.bytes, run.deliveries);
            site.blocksRead = site.blocks.size();
            site.bytesRead = site.bytes;
            if (site.blocks.empty()) continue;
            site.exhibit = site.blocks.rbegin()->first;
            if (const BlockState* block = run.state.block(site.exhibit)) site.exhibitAllocated = block->allocated;
        }
    }

    void readUnexplained(const RunSoFar& run) {
        std::uint64_t anonymous = 0;
        for (const auto& [id, process] : run.processes.all()) anonymous += process.ownBytes();
        lastAnonymousBytes_ = anonymous;
        if (anonymous == 0) return;
        std::uint64_t live = 0;
        for (const auto& [id, space] : run.catalog.spaces) {
            if (space.kind == SpaceKind::Host) live += run.state.usage(id).allocatedBytes;
            if (space.kind == SpaceKind::Pinned) live += run.state.usage(id).reservedBytes;
        }
        // Blocks that have not been touched yet count as live, but take no memory.
        constexpr std::uint64_t bias = std::uint64_t{1} << 50;
        unexplained_.read(bias + anonymous - std::min(live, bias), run.deliveries);
    }

    void addTimeToLimit(GrowthSeries::Growth growth, const RunSoFar& run, Finding& finding) const {
        const std::uint64_t limit = run.processes.machine().memoryLimitBytes.value_or(0);
        if (limit <= lastAnonymousBytes_ || growth.perStep < 1) return;
        const auto steps = static_cast<std::uint64_t>((limit - lastAnonymousBytes_) / growth.perStep);
        finding.figures.push_back({"Until " + formatBytes(limit) + " is full",
                                   run.deliveries.stepName() == "batch" ? formatCount(steps, "batch", "batches")
                                                                        : formatCount(steps, "second")});
    }

    /// Findings with one holder get one fix, and so become one finding.
    static void blame(const NamedHolder& holder, const RunSoFar& run, Finding& finding) {
        holder.blameIn(finding);
        finding.message += fmt::format(" It is kept by {} (when last counted: {}).", holder.name, holder.remark);
        finding.fix = fmt::format("keep less in {}, and detach() any tensor that you keep; if it is a cache, bound it",
                                  holder.name);
        for (const auto& [space, declared] : run.catalog.spaces) {
            const std::optional<GpuGrowth> growth = run.gpuLevels.growth(space);
            const std::optional<NamedHolder> onGpu = growth ? growth->holder(run.censuses) : std::nullopt;
            if (onGpu && onGpu->name == holder.name) finding.possibleCauses.emplace_back("gpu-growth");
        }
    }

    Finding describeUnexplained(GrowthSeries::Growth growth, const RunSoFar& run) const {
        // Most blocks are small where all are recorded, and otherwise only the few that a program misuses or annotates.
        const bool hasAllBlocks = 2 * smallBlocks_ > blocks_;
        Finding finding{
            .subject = "the allocator",
            .severity = goesByClock(run) ? Severity::Note : Severity::Warning,
            .title = fmt::format("Memory grows by {} per {}", formatBytes(static_cast<std::uint64_t>(growth.perStep)),
                                 run.deliveries.stepName()),
            .message = fmt::format("The program's memory keeps growing, though its recorded blocks do not. It is held "
                                   "by the allocator{}.",
                                   hasAllBlocks ? "" : ", or lies in blocks under 4 KiB"),
            .fix = fmt::format(
                "{}set MALLOC_ARENA_MAX=2 or MALLOC_TRIM_THRESHOLD_, or try jemalloc",
                hasAllBlocks ? "" : "use `loaderscope record --all-allocations`; if that blames no line either, "),
            .figures = {{"Growth", withThreshold(formatBytes(growth.rise), formatBytes(minUnexplainedBytes))}},
            .at = lastReading_,
            // Each kept graph has many small nodes on the host, and some GPUs have no memory but the host's.
            .possibleCauses = {"gpu-growth", "retained-batches"},
            .onlyIfUnexplained = true};
        addTimeToLimit(growth, run, finding);
        if (const std::optional<NamedHolder> holder = fastestGrowing(run.censuses)) {
            finding.message = "The program's memory keeps growing, in blocks that are too small to be recorded.";
            blame(*holder, run, finding);
        }
        return finding;
    }

    Finding describe(const std::string& line, const Site& site, GrowthSeries::Growth growth,
                     const RunSoFar& run) const {
        const std::string rate = formatBytes(static_cast<std::uint64_t>(growth.perStep));
        const std::string_view step = run.deliveries.stepName();
        Finding finding{.subject = line,
                        .title = fmt::format("Memory grows by {} per {}", rate, step),
                        .message = fmt::format("Memory allocated{} keeps growing: {} in {} have not been freed.",
                                               inFunction(run.catalog, site.exhibitAllocated.stack),
                                               formatBytes(site.bytesRead), formatCount(site.blocksRead, "block")),
                        .fix = "free it on every path, errors too; if it is a cache, bound it",
                        .figures = {{"Growth", withThreshold(formatBytes(growth.rise), formatBytes(minRiseBytes))},
                                    {fmt::format("Per {}", step), rate},
                                    {"Not freed", formatBytes(site.bytesRead)},
                                    {"Blocks", formatCount(site.blocksRead)}},
                        .sites = {{"Allocated", site.exhibitAllocated}},
                        .at = lastReading_,
                        .node = site.exhibit,
                        .possibleCauses = {"retained-batches"}};
        addTimeToLimit(growth, run, finding);
        if (isInPython(run.catalog, site.exhibitAllocated.stack)) {
            finding.fix = "drop what refers to it, and detach() any tensor that you keep; if it is a cache, bound it; "
                          "if native code made it, free it on every path";
        }
        const auto isOfLine = [&](const HeldBlock& held) {
            const auto known = siteByStack_.find(held.stack);
            return known != siteByStack_.end() && known->second == &site;
        };
        if (const std::optional<NamedHolder> holder = holderOfBlocks(run.censuses, isOfLine))
            blame(*holder, run, finding);
        // With no steps to go by, a program that builds something up and frees it, or only just began to, looks the
        // same.
        const bool isBrief = 5 * (lastReading_.timeNs - site.firstReadNs) < lastReading_.timeNs;
        if (goesByClock(run) && (2 * site.bytes < site.bytesRead || isBrief)) finding.severity = Severity::Note;
        if (2 * site.orphans >= site.blocksRead && site.orphans > 0) {
            finding.message +=
                fmt::format(" The {} that owns each block is destroyed without freeing it.", site.lastOwner);
            finding.fix = fmt::format("make {} release the pointer that it acquired, and keep that in one field only",
                                      site.lastOwner);
            finding.sites.push_back({"Owner destroyed", site.lastOwnerDied});
        } else if (epochs_ < 2) {
            finding.message += " In under two epochs, a cache that is still filling looks the same.";
        }
        return finding;
    }

    std::map<std::string, Site> sites_;
    std::unordered_map<StackId, Site*> siteByStack_;
    std::unordered_map<StackId, Site*> siteAtStartUp_;
    std::set<std::pair<BatchId, NodeId>> inFlight_;
    Site imports_;  ///< Never judged: Python takes seconds to load its modules.
    std::vector<Site*> readSites_;
    LevelSeries unused_;  ///< The past of a line that has not been read yet.
    LevelSeries unexplained_;
    std::uint64_t lastAnonymousBytes_ = 0;
    Moment lastReading_;
    std::uint64_t epochs_ = 0;
    std::uint64_t blocks_ = 0;
    std::uint64_t smallBlocks_ = 0;
    LeakedHandles handles_;
};

}  // namespace

extern const FindingKind leakKind{
    .name = "leak", .makeRule = makeRule<LeakRule>, .needs = Evidence::Allocations, .alsoUses = Evidence::Processes};

}  // namespace loaderscope::inline findings
