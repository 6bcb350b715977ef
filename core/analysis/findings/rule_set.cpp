#include "core/analysis/findings/rule_set.h"

#include "core/analysis/findings/rule.h"

#include <algorithm>

namespace loaderscope {
namespace {

/// Empty if the source looked for all of it.
std::string_view whyEvidenceIsMissing(const Catalog& catalog, Evidence needed) {
    constexpr std::pair<Evidence, std::string_view> reasons[] = {
        {Evidence::CheckedMemory, "frees and reads were not checked; a program's annotations can check them"},
        {Evidence::GpuMemory, "no GPU memory was recorded; run on a GPU, or with --device simulated"},
        {Evidence::Allocations, "allocations were not recorded; the built-in loader and annotations record them"},
        {Evidence::Batches, "no loader was recorded; run the built-in one, or annotate the program's"},
        {Evidence::Samples, "reads of samples were not recorded; run the built-in loader, or annotate them"},
        {Evidence::Timing, "stages and waits were not timed; run the built-in loader, or annotate them"},
        {Evidence::Layouts, "batches' tensors were not described; run the built-in loader, or annotate them"},
    };
    for (const auto& [evidence, reason] : reasons) {
        if (covers(needed, evidence) && !catalog.measured(evidence)) return reason;
    }
    return catalog.lostEvents ? "some of the run's events are missing; record it again" : "";
}

void moveCausesForward(std::vector<Finding>& findings) {
    for (const FindingKind& kind : findingKinds()) {
        if (kind.leadsTo.empty()) continue;
        const auto effect = std::ranges::find(findings, kind.leadsTo, &Finding::kind);
        std::stable_partition(effect, findings.end(), [&](const Finding& later) { return later.kind == kind.name; });
    }
}

}  // namespace

std::string_view nameOf(Severity severity) {
    return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "note";
}

void RunSoFar::apply(const Event& event) {
    catalog.apply(event);
    state.apply(event);
    deliveries.apply(event, state, catalog);
    freed.apply(event, state);
}

RuleSet::RuleSet() : run_(std::make_unique<RunSoFar>()) {
    for (const FindingKind& kind : findingKinds()) rules_.push_back(kind.makeRule ? kind.makeRule() : nullptr);
}

RuleSet::RuleSet(RuleSet&& other) noexcept = default;
RuleSet& RuleSet::operator=(RuleSet&& other) noexcept = default;
RuleSet::~RuleSet() = default;

void RuleSet::apply(const Event& event) {
    run_->apply(event);
    for (const std::unique_ptr<Rule>& rule : rules_) {
        if (rule) rule->observe(event, *run_);
    }
}

Verdict RuleSet::verdict() const {
    Verdict verdict;
    auto rule = rules_.begin();
    for (const FindingKind& kind : findingKinds()) {
        const std::string name(kind.name);
        const Rule* judge = (rule++)->get();
        if (!judge) {
            verdict.notMeasured.push_back({name, "this release has no rule for it", false});
            continue;
        }
        Judgement judgement = judge->judge(*run_);
        for (Finding& finding : judgement.findings) {
            finding.kind = name;
            const auto place = std::ranges::upper_bound(verdict.findings, finding.severity, {}, &Finding::severity);
            verdict.findings.insert(place, std::move(finding));
        }
        const std::string_view missing = whyEvidenceIsMissing(run_->catalog, kind.needs);
        const std::string_view reason = missing.empty() ? judgement.whyUndecided : missing;
        if (judgement.findings.empty() && !reason.empty()) verdict.notMeasured.push_back({name, std::string(reason)});
    }
    moveCausesForward(verdict.findings);
    return verdict;
}

const Catalog& RuleSet::catalog() const {
    return run_->catalog;
}

const State& RuleSet::state() const {
    return run_->state;
}

}  // namespace loaderscope
