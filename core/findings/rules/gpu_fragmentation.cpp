#include "core/base/units.h"
#include "core/findings/causes.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"

#include <fmt/format.h>

#include <map>

namespace loaderscope::inline findings {
namespace {

/// A GPU has enough free memory for a request, but only in pieces inside segments that cannot be given back.
class GpuFragmentationRule final : public Rule {
public:
    void observe(const Event& /*event*/, const RunSoFar& run) override {
        const GpuShortage* shortage = run.gpu.shortage();
        if (!shortage || !shortage->isFragmented()) return;
        // A failure tells more than a retry, and a replay more than none.
        const auto weightOf = [](const GpuShortage& any) { return std::pair(any.failed, any.advice.has_value()); };
        GpuShortage& kept = shortages_[shortage->space];
        if (weightOf(*shortage) >= weightOf(kept)) kept = *shortage;
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        for (const auto& [space, shortage] : shortages_)
            addOrJoinGpu(judgement.findings, describe(shortage, run), run.catalog);
        if (shortages_.empty() && run.gpu.passedOver() > 0) {
            judgement.gaps.push_back({.why = "the allocator ran short too often to look into each time",
                                      .seen = run.gpu.lookedInto(),
                                      .missed = run.gpu.passedOver()});
        }
        return judgement;
    }

private:
    static Finding describe(const GpuShortage& shortage, const RunSoFar& run) {
        const RequestHistory& history = *run.gpu.requests().of(shortage.space);
        const std::string setting = shortage.adviceFix();
        const std::string share = formatPercent(shareOf(shortage.trappedBytes, shortage.reservedBytes));
        Finding finding{
            .subject = history.device,
            .title = fmt::format("Free memory on {} is in pieces", history.device),
            .message = fmt::format(
                "A request for {} {}, although {} is free inside segments that hold other blocks. The largest piece is "
                "{}.{}",
                formatBytes(shortage.requestedBytes),
                shortage.failed ? "fails"
                                : fmt::format("makes the allocator empty its cache, as {} did before it",
                                              formatCount(shortage.retries - 1, "request")),
                formatBytes(shortage.trappedBytes), formatBytes(shortage.largestFreeBytes), shortage.adviceSentence()),
            .fix = (setting.empty() ? "" : setting + "; or ") +
                   "give batches a few fixed shapes, and run the largest first",
            .figures = {{"Requested", formatBytes(shortage.requestedBytes)},
                        {"Free in split segments", formatBytes(shortage.trappedBytes)},
                        {"Share of reserved", withThreshold(share, formatPercent(GpuShortage::minFragmentedShare))},
                        {"Largest free block", formatBytes(shortage.largestFreeBytes)},
                        {"Retries in the run", formatCount(history.recorded.retries)}},
            .at = shortage.at,
            .node = shortage.pinners.empty() ? NodeId::None : shortage.pinners.front().largest,
            // Blocks that pile up lie scattered, and pin the segments around them.
            .possibleCauses = {"gpu-growth"}};
        if (run.catalog.isBuiltInLoader()) finding.fix = "give batches one shape, as --resize and --crop do for images";
        for (const LineHolding& pinner : shortage.pinners)
            finding.sites.push_back(
                {fmt::format("Pins {} of free memory", formatBytes(pinner.bytes)), pinner.allocated});
        finding.sites.push_back({"Requested", shortage.at});
        return finding;
    }

    std::map<SpaceId, GpuShortage> shortages_;
};

}  // namespace

extern const FindingKind gpuFragmentationKind{.name = "gpu-fragmentation",
                                              .makeRule = makeRule<GpuFragmentationRule>,
                                              .needs = Evidence::GpuMemory,
                                              .shownIn = ShownIn::GpuMemory};

}  // namespace loaderscope::inline findings
