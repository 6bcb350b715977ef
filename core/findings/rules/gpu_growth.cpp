#include "core/base/units.h"
#include "core/findings/causes.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace loaderscope::inline findings {
namespace {

/// What is live on a GPU between steps keeps rising.
class GpuGrowthRule final : public Rule {
public:
    void observe(const Event& /*event*/, const RunSoFar& /*run*/) override {}

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        if (const std::uint64_t readings = run.gpuLevels.readings(); readings < GrowthSeries::minReadings) {
            judgement.whyUndecided =
                tooShort(readings, GrowthSeries::minReadings,
                         run.catalog.measured(Evidence::Batches) ? "batches after warm-up" : "readings after start-up");
        }
        std::set<std::string> devicesFillingOutside;
        for (const auto& [id, space] : run.catalog.spaces) {
            if (judgement.whyUndecided.empty() && run.gpuLevels.readings(id) < GrowthSeries::minReadings &&
                run.gpuLevels.peak(id).bytes >= GpuLevels::minGrowthBytes)
                judgement.gaps.push_back({fmt::format("on {}, {}", space.name, tooFew(GrowthSeries::minReadings))});
            if (const auto growth = run.gpuLevels.growth(id))
                addOrJoinGpu(judgement.findings, describe(space, *growth, run), run.catalog);
            if (const auto outside = run.gpuLevels.growthOutside(id);
                outside && (space.uuid.empty() || devicesFillingOutside.insert(space.uuid).second))
                addOrJoinGpu(judgement.findings, describeOutside(space, *outside, run), run.catalog);
        }
        return judgement;
    }

private:
    static FindingFigure figureOf(const GpuGrowth& growth) {
        return {"Growth", withThreshold(formatBytes(growth.rise), formatBytes(GpuLevels::minGrowthBytes))};
    }

    static void addSource(const GpuGrowth& growth, const RunSoFar& run, Finding& finding) {
        const GpuGrowth::Source& source = *growth.source;
        finding.sites.push_back({"Allocated", source.allocated});
        finding.node = source.newest;
        if (const std::string where = inFunction(run.catalog, source.allocated.stack); !where.empty()) {
            finding.message += fmt::format(" {} of the growth is allocated{}.",
                                           formatPercent(std::min(1.0, shareOf(source.riseBytes, growth.rise))), where);
        }
        if (source.isOfBatches) finding.message += " Those blocks are copies of batches.";
    }

    static void addHolder(const NamedHolder& holder, Finding& finding) {
        holder.blameIn(finding);
        finding.message += fmt::format(" Blocks that outlive their step are kept alive by {}{}.", holder.name,
                                       holder.example.find(".grad_fn") == std::string::npos
                                           ? ""
                                           : ", through the activations that a tensor's autograd graph has saved");
        finding.node = holder.block;
    }

    static Finding describe(const event::SpaceDeclared& space, const GpuGrowth& growth, const RunSoFar& run) {
        const std::string rate = formatBytes(static_cast<std::uint64_t>(growth.perStep));
        const std::string_view step = run.deliveries.stepName();
        const std::optional<NamedHolder> holder = growth.holder(run.censuses);
        const RequestHistory& history = *run.gpu.requests().of(space.space);
        Finding finding{
            .subject = space.name,
            .title = fmt::format("{} memory grows by {} per {}", space.name, rate, step),
            .message = fmt::format("What stays live on {} keeps growing, and has reached {}.", space.name,
                                   formatBytes(growth.liveBytes)),
            .fix = space.isUncached && !holder
                       ? "free each block that a step allocates, on every path"
                       : "keep .item() or detached CPU copies from each step, not its tensors, and evaluate without "
                         "gradients",
            .figures = {figureOf(growth), {fmt::format("Per {}", step), rate}},
            .at = growth.at};
        if (growth.source) addSource(growth, run, finding);
        if (holder) addHolder(*holder, finding);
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

    static Finding describeOutside(const event::SpaceDeclared& space, const GpuGrowth& growth, const RunSoFar& run) {
        return {.subject = space.name + " outside",
                .severity = Severity::Note,
                .title = fmt::format("{} fills outside the allocator", space.name),
                .message = fmt::format("Memory in use on {} that no recorded allocator holds grows by {} per {}. It "
                                       "may belong to this program or to another.",
                                       space.name, formatBytes(static_cast<std::uint64_t>(growth.perStep)),
                                       run.deliveries.stepName()),
                .fix =
                    "look at each process in nvidia-smi; within this one, suspect libraries that call CUDA themselves",
                .figures = {figureOf(growth)},
                .at = growth.at};
    }
};

}  // namespace

extern const FindingKind gpuGrowthKind{.name = "gpu-growth",
                                       .makeRule = makeRule<GpuGrowthRule>,
                                       .needs = Evidence::GpuMemory,
                                       .shownIn = ShownIn::GpuMemory};

}  // namespace loaderscope::inline findings
