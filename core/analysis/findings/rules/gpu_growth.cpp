#include "core/analysis/findings/rule.h"
#include "core/analysis/findings/statistics.h"
#include "core/analysis/findings/wording.h"
#include "core/base/units.h"
#include "core/events/event.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

namespace loaderscope {
namespace {

/// What is live on a GPU between steps keeps rising. Lines are followed only to say which one rises most.
class GpuGrowthRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* allocated = event.as<event::Allocated>()) {
            const BlockState* block = run.state.block(allocated->block);
            if (Line* line = lineHolding(block, run)) {
                line->bytes += block->allocation.bytes;
                line->newest = block->allocation.block;
                line->newestAllocated = block->allocated;
                line->isOfBatches = block->allocation.batch != BatchId::None;
            }
        } else if (const auto* freed = event.as<event::Freed>()) {
            const BlockState* block = run.state.block(freed->block);
            if (Line* line = block && block->releases.size() == 1 ? lineHolding(block, run) : nullptr)
                line->bytes -= std::min(line->bytes, block->allocation.bytes);
        }
        if (run.deliveries.isReadingDue()) read(run);
    }

    Judgement judge(const RunSoFar& run) const override {
        if (readings_ < GrowthSeries::minReadings)
            return {{},
                    tooShort(readings_, GrowthSeries::minReadings,
                             run.catalog.measured(Evidence::Batches) ? "steady batches" : "readings after start-up")};
        Judgement judgement;
        for (const auto& [space, gpu] : gpus_) {
            const event::SpaceDeclared& declared = *run.catalog.space(space);
            if (const auto growth = run.gpu.growth(space))
                judgement.findings.push_back(describe(declared, gpu, *growth, run));
            if (const auto outside = gpu.outside.growth(); outside && outside->rise >= GpuPressure::minGrowthBytes)
                judgement.findings.push_back(describeOutside(declared, *outside, run));
        }
        return judgement;
    }

private:
    struct Line {
        GrowthSeries levels;
        std::uint64_t bytes = 0;
        NodeId newest{};
        Moment newestAllocated;
        bool isOfBatches = false;
    };

    struct Gpu {
        std::map<std::string, Line> lines;
        std::unordered_map<StackId, Line*> lineOfStack;
        GrowthSeries unused;  ///< The past of a line that has not allocated yet.
        GrowthSeries outside;
        std::uint64_t liveBytes = 0;  ///< At the newest reading.
    };

    /// Null unless the block is on a GPU.
    Line* lineHolding(const BlockState* block, const RunSoFar& run) {
        if (!block || !run.gpu.requests().of(block->allocation.space)) return nullptr;
        Gpu& gpu = gpus_[block->allocation.space];
        Line*& line = gpu.lineOfStack[block->allocated.stack];
        if (!line)
            line = &gpu.lines.try_emplace(lineOf(run.catalog, block->allocated.stack), Line{gpu.unused}).first->second;
        return line;
    }

    void read(const RunSoFar& run) {
        const double step = run.deliveries.step();
        // Readings by time, from before the first loader, do not join up with those by batch.
        const bool startsAfresh = !std::exchange(byBatch_, run.catalog.measured(Evidence::Batches)) && byBatch_;
        if (startsAfresh) readings_ = 0;
        ++readings_;
        lastReading_ = run.state.now;
        for (const SpaceId space : run.gpu.requests().spaces()) {
            Gpu& gpu = gpus_[space];
            if (startsAfresh) {
                gpu.unused = gpu.outside = {};
                for (auto& [name, line] : gpu.lines) line.levels = {};
            }
            gpu.unused.add(0, step);
            const SpaceUsage usage = run.state.usage(space);
            gpu.liveBytes = usage.allocatedBytes;
            if (const auto used = usage.deviceUsedBytes)
                gpu.outside.add(*used - std::min(*used, usage.reservedBytes), step);
            for (auto& [name, line] : gpu.lines) line.levels.add(line.bytes, step);
        }
    }

    Finding describe(const event::SpaceDeclared& space, const Gpu& gpu, GrowthSeries::Growth growth,
                     const RunSoFar& run) const {
        const std::string rate = formatBytes(static_cast<std::uint64_t>(growth.perStep));
        const std::string_view step = run.deliveries.stepName();
        Finding finding{
            .subject = space.name,
            .title = fmt::format("{} memory grows by {} per {}", space.name, rate, step),
            .message = fmt::format("What stays live on {} keeps growing, and has reached {}.", space.name,
                                   formatBytes(gpu.liveBytes)),
            .fix =
                "keep .item() or detached CPU copies from each step, not its tensors, and evaluate without gradients",
            .figures = {{"Growth", withThreshold(formatBytes(growth.rise), formatBytes(GpuPressure::minGrowthBytes))},
                        {fmt::format("Per {}", step), rate}},
            .at = lastReading_};
        const auto riseOf = [](const auto& entry) {
            return entry.second.levels.growth().value_or(GrowthSeries::Growth{}).rise;
        };
        if (const auto top = std::ranges::max_element(gpu.lines, {}, riseOf);
            top != gpu.lines.end() && riseOf(*top) > 0) {
            const Line& line = top->second;
            finding.sites.push_back({"Allocated", line.newestAllocated});
            finding.node = line.newest;
            if (const std::string where = inFunction(run.catalog, line.newestAllocated.stack); !where.empty()) {
                finding.message += fmt::format(" {} of the growth is allocated{}.",
                                               formatPercent(std::min(1.0, shareOf(riseOf(*top), growth.rise))), where);
            }
            // In a snapshot, every block of a step counts as its batch's.
            if (line.isOfBatches && run.catalog.measured(Evidence::Transfers))
                finding.message += " Those blocks are copies of batches.";
        }
        const RequestHistory& history = *run.gpu.requests().of(space.space);
        if (history.capacityBytes && history.recorded.failures == 0 && growth.perStep >= 1) {
            const std::uint64_t roomBytes =
                *history.capacityBytes - std::min(*history.capacityBytes, history.recorded.peakAllocatedBytes);
            finding.figures.push_back(
                {"Full after about", formatCount(roomBytes / static_cast<std::uint64_t>(growth.perStep),
                                                 "more " + std::string(step), step == "batch" ? "more batches" : "")});
        }
        if (!run.catalog.measured(Evidence::Batches)) {
            finding.severity = Severity::Note;
            finding.message += " No steps are marked in this record, so a model that is still loading, or one long "
                               "forward pass, looks the same.";
        }
        return finding;
    }

    Finding describeOutside(const event::SpaceDeclared& space, GrowthSeries::Growth growth, const RunSoFar& run) const {
        const std::string rate = formatBytes(static_cast<std::uint64_t>(growth.perStep));
        return {
            .subject = space.name + " outside",
            .severity = Severity::Note,
            .title = fmt::format("{} fills outside the allocator", space.name),
            .message = fmt::format("Memory in use on {} that no recorded allocator holds grows by {} per {}. It may "
                                   "belong to this program or to another.",
                                   space.name, rate, run.deliveries.stepName()),
            .fix = "look at each process in nvidia-smi; within this one, suspect libraries that call CUDA themselves",
            .figures = {{"Growth", withThreshold(formatBytes(growth.rise), formatBytes(GpuPressure::minGrowthBytes))}},
            .at = lastReading_};
    }

    std::map<SpaceId, Gpu> gpus_;
    std::uint64_t readings_ = 0;
    bool byBatch_ = false;
    Moment lastReading_;
};

}  // namespace

std::unique_ptr<Rule> makeGpuGrowthRule() {
    return std::make_unique<GpuGrowthRule>();
}

}  // namespace loaderscope
