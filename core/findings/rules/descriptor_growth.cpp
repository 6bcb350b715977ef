#include "core/findings/evidence/level_series.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <cerrno>

namespace loaderscope::inline findings {
namespace {

/// A process opens more and more descriptors, or comes near its limit.
class DescriptorGrowthRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (event.as<event::WaitBegan>()) {
            lastWait_ = run.state.now;
        } else if (const auto* read = event.as<event::ProcessRead>()) {
            Watched& watched = watched_[event.stamp.process];
            if (read->descriptors >= watched.peak.descriptors) {
                watched.peak = *read;
                watched.peakAt = run.state.now;
                watched.loopAt = lastWait_;
            }
        } else if (const auto* call = event.as<event::FileCallFailed>(); call && call->error == EMFILE) {
            if (Watched& watched = watched_[event.stamp.process]; !watched.refusedAt) watched.refusedAt = run.state.now;
        } else if (event.as<event::ProcessEnded>()) {
            if (const auto watched = watched_.extract(event.stamp.process))
                add(watched.key(), watched.mapped(), run, past_);
        }
        if (!run.deliveries.isReadingDue()) return;
        clock_.read(0, run.deliveries);
        for (auto& [id, watched] : watched_) {
            const ProcessRecord* process = run.processes.find(id);
            if (process && process->reading) watched.counts.read(process->reading->what.descriptors, run.deliveries);
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement{past_, clock_.whyUndecided(run.deliveries)};
        for (const auto& [id, watched] : watched_) add(id, watched, run, judgement.findings);
        return judgement;
    }

private:
    static constexpr std::uint64_t minRise = 32;
    static constexpr double maxShareOfLimit = 0.8;

    struct Watched {
        LevelSeries counts;
        event::ProcessRead peak;
        Moment peakAt;
        Moment loopAt;
        std::optional<Moment> refusedAt;
    };

    static void add(std::uint32_t id, const Watched& watched, const RunSoFar& run, std::vector<Finding>& findings) {
        const auto growth = watched.counts.growth(minRise, run.deliveries);
        const bool isNearLimit =
            shareOf(watched.peak.descriptors, watched.peak.descriptorLimit.value_or(0)) >= maxShareOfLimit;
        const ProcessRecord* process = run.processes.find(id);
        if (!process || (!growth && !isNearLimit && !watched.refusedAt) || findings.size() == maxFindings) return;
        Finding finding = describe(*process, watched, growth, run);
        if (std::ranges::find(findings, finding.subject, &Finding::subject) == findings.end())
            findings.push_back(std::move(finding));
    }

    static Finding describe(const ProcessRecord& process, const Watched& watched,
                            std::optional<GrowthSeries::Growth> growth, const RunSoFar& run) {
        const event::ProcessRead& peak = watched.peak;
        const std::uint64_t limit = peak.descriptorLimit.value_or(0);
        Finding finding{
            .subject = peak.descriptorKind,
            .severity = watched.refusedAt ? Severity::Error : Severity::Warning,
            .title = watched.refusedAt ? "A process runs out of file descriptors"
                     : growth          ? "Open file descriptors keep growing"
                                       : "A process nears its limit of file descriptors",
            .message = fmt::format("{} was last seen with {} open", capitalised(process.name()),
                                   formatCount(peak.descriptors, "descriptor")),
            .fix = "close each file after its sample; raise `ulimit -n` only if the count is meant to be this high",
            .at = watched.refusedAt.value_or(watched.peakAt)};
        if (!peak.descriptorKind.empty())
            finding.message +=
                fmt::format(", about {} of them {}", formatCount(peak.descriptorsOfKind), peak.descriptorKind);
        finding.message += '.';
        if (limit > 0)
            finding.figures.push_back(
                {"Of the limit",
                 withThreshold(fmt::format("{} of {}", formatCount(peak.descriptors), formatCount(limit)),
                               formatPercent(maxShareOfLimit))});
        if (growth) {
            finding.figures.push_back({"Growth", withThreshold(formatCount(growth->rise), formatCount(minRise))});
            finding.figures.push_back(
                {fmt::format("Per {}", run.deliveries.stepName()), fmt::format("{:.1f}", growth->perStep)});
        }
        if (growth && growth->perStep > 0 && limit > peak.descriptors && !watched.refusedAt) {
            const auto left = static_cast<std::uint64_t>(std::min((limit - peak.descriptors) / growth->perStep, 1e18));
            finding.figures.push_back({"Until the limit", run.deliveries.stepName() == "batch"
                                                              ? formatCount(left, "batch", "batches")
                                                              : formatCount(left, "second")});
        }
        if (watched.peakAt.stack != StackId::None) finding.sites.push_back({"Opened", watched.peakAt});
        if (watched.refusedAt) finding.sites.push_back({"Refused", *watched.refusedAt});
        if (peak.descriptorKind == "shared memory") {
            finding.message += " Each tensor in shared memory, as those from workers are, holds one for as long as it, "
                               "or any view of it, lives.";
            finding.fix = keepOnlyValues;
            if (std::ranges::any_of(run.catalog.loaders, [](const auto& loader) { return loader.second.workers > 0; }))
                finding.sites.insert(finding.sites.begin(), {"Received", watched.loopAt});
            finding.possibleCauses = {"retained-batches"};
        }
        return finding;
    }

    std::map<std::uint32_t, Watched> watched_;
    std::vector<Finding> past_;
    LevelSeries clock_;
    Moment lastWait_;
};

}  // namespace

extern const FindingKind descriptorGrowthKind{.name = "descriptor-growth",
                                              .makeRule = makeRule<DescriptorGrowthRule>,
                                              .needs = Evidence::Processes,
                                              .scope = Scope::Machine};

}  // namespace loaderscope::inline findings
