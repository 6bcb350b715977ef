#include "core/analysis/findings/rule.h"
#include "core/analysis/findings/statistics.h"
#include "core/analysis/findings/wording.h"
#include "core/events/event.h"

#include <set>

namespace loaderscope {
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
        }
        if (run.deliveries.isReadingDue()) read(run);
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        if (unused_.readings() < GrowthSeries::minReadings) {
            const bool byBatch = run.catalog.measured(Evidence::Batches);
            return {{},
                    tooShort(unused_.readings(), GrowthSeries::minReadings,
                             byBatch ? "steady batches" : "readings after start-up")};
        }
        for (const auto& [line, site] : sites_) {
            const auto growth = site.levels.growth();
            if (growth && growth->rise >= minRiseBytes && judgement.findings.size() < maxFindings)
                judgement.findings.push_back(describe(line, site, *growth, run));
        }
        return judgement;
    }

private:
    static constexpr std::uint64_t minRiseBytes = 16 * MiB;

    struct Site {
        GrowthSeries levels;
        std::map<NodeId, std::uint64_t> blocks;  ///< Their sizes.
        std::uint64_t bytes = 0;
        std::uint64_t orphans = 0;  ///< Blocks that outlived their last owner.
        std::string lastOwner;
        Moment lastOwnerDied;

        // At the newest reading, which unlike the end of the run comes before any tidying up.
        std::uint64_t blocksRead = 0;
        std::uint64_t bytesRead = 0;
        NodeId exhibit{};
        Moment exhibitAllocated;
    };

    Site& siteOf(const BlockState& block, const RunSoFar& run) {
        Site*& site = siteByStack_[block.allocated.stack];
        if (!site) site = &sites_.try_emplace(lineOf(run.catalog, block.allocated.stack), Site{unused_}).first->second;
        return *site;
    }

    void noteAllocation(const event::Allocated& allocation, const RunSoFar& run) {
        const event::SpaceDeclared* space = run.catalog.space(allocation.space);
        if (space && space->kind == SpaceKind::Gpu) return;
        if (run.state.batch(allocation.batch))
            inFlight_.emplace(allocation.batch, allocation.block);
        else
            count(allocation.block, run);
    }

    void count(NodeId id, const RunSoFar& run) {
        const BlockState* block = run.state.block(id);
        if (!block) return;
        Site& site = siteOf(*block, run);
        if (site.blocks.emplace(id, block->allocation.bytes).second) site.bytes += block->allocation.bytes;
    }

    void countWhatRemains(BatchId batch, const RunSoFar& run) {
        for (auto next = inFlight_.lower_bound({batch, NodeId::None}); next != inFlight_.end() && next->first == batch;
             next = inFlight_.erase(next))
            count(next->second, run);
    }

    void forget(const BlockState& block, const RunSoFar& run) {
        if (inFlight_.erase({block.allocation.batch, block.allocation.block}) != 0) return;
        Site& site = siteOf(block, run);
        if (const auto counted = site.blocks.extract(block.allocation.block)) site.bytes -= counted.mapped();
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
        unused_.add(0, run.deliveries.step());
        lastReading_ = run.state.now;
        for (auto& [line, site] : sites_) {
            site.levels.add(site.bytes, run.deliveries.step());
            site.blocksRead = site.blocks.size();
            site.bytesRead = site.bytes;
            if (site.blocks.empty()) continue;
            site.exhibit = site.blocks.rbegin()->first;
            if (const BlockState* block = run.state.block(site.exhibit)) site.exhibitAllocated = block->allocated;
        }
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
                        .node = site.exhibit};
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
    std::map<StackId, Site*> siteByStack_;
    std::set<std::pair<BatchId, NodeId>> inFlight_;
    GrowthSeries unused_;  ///< The past of a line that has not allocated yet.
    Moment lastReading_;
    std::uint64_t epochs_ = 0;
};

}  // namespace

std::unique_ptr<Rule> makeLeakRule() {
    return std::make_unique<LeakRule>();
}

}  // namespace loaderscope
