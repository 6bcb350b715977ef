#include "core/analysis/findings/rule_set.h"

#include "core/analysis/findings/causes.h"
#include "core/analysis/findings/kept_verdict.h"
#include "core/analysis/findings/limits.h"
#include "core/analysis/findings/rule.h"
#include "core/events/event.h"

#include <algorithm>
#include <set>

namespace loaderscope {
namespace {

void insertBySeverity(std::vector<Finding>& findings, Finding finding) {
    const auto place = std::ranges::upper_bound(findings, finding.severity, {}, &Finding::severity);
    findings.insert(place, std::move(finding));
}

/// A kind that was found while all of the evidence was there is not judged again on a part of it.
void addKeptFindings(Verdict& verdict, const Verdict& kept, const std::vector<std::string>& settledKinds) {
    const auto isSettled = [&](const auto& entry) { return std::ranges::count(settledKinds, entry.kind) > 0; };
    const auto wasFound = [&](const auto& entry) {
        return isSettled(entry) || std::ranges::find(kept.findings, entry.kind, &Finding::kind) != kept.findings.end();
    };
    std::erase_if(verdict.findings, wasFound);
    std::erase_if(verdict.notMeasured, wasFound);
    std::erase_if(verdict.partlyMeasured, isSettled);
    std::ranges::copy_if(kept.notMeasured, std::back_inserter(verdict.notMeasured), isSettled);
    std::ranges::copy_if(kept.partlyMeasured, std::back_inserter(verdict.partlyMeasured), isSettled);
    for (const Finding& finding : kept.findings) insertBySeverity(verdict.findings, finding);
}

}  // namespace

std::string_view nameOf(Severity severity) {
    return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "note";
}

std::size_t Verdict::partlyMeasuredKinds() const {
    std::set<std::string_view> kinds;
    for (const PartlyMeasured& entry : partlyMeasured) kinds.insert(entry.kind);
    return kinds.size();
}

void RunSoFar::apply(const Event& event) {
    catalog.apply(event);
    state.apply(event);
    deliveries.apply(event, state, catalog);
    loaders.apply(event, state);
    ledger.apply(event, state, deliveries, loaders);
    freed.apply(event, state);
    gpu.apply(event, state, catalog);
    gpuLevels.apply(event, state, catalog, deliveries);
    processes.apply(event, state);
}

RuleSet::RuleSet() : run_(std::make_unique<RunSoFar>()) {
    makeRules();
}

void RuleSet::makeRules() {
    using enum Evidence;
    constexpr Evidence aboutBlocks[] = {Allocations, GpuMemory, CheckedMemory, FreeFamilies, Aliases, Signals};
    rules_.clear();
    allRules_.clear();
    blockRules_.clear();
    for (const FindingKind& kind : findingKinds()) {
        Rule* rule = rules_.emplace_back(kind.makeRule()).get();
        allRules_.push_back(rule);
        if (std::ranges::any_of(aboutBlocks, [&](Evidence evidence) { return covers(kind.needs, evidence); }))
            blockRules_.push_back(rule);
    }
}

RuleSet::RuleSet(RuleSet&& other) noexcept = default;
RuleSet& RuleSet::operator=(RuleSet&& other) noexcept = default;
RuleSet::~RuleSet() = default;

void RuleSet::apply(const Event& event) {
    run_->apply(event);
    if (const auto* kept = event.as<event::VerdictKept>()) {
        kept_ = restoreVerdict(*kept, run_->state.now);
        settledKinds_ = kept->settledKinds;
        isKeptFinal_ = kept->isFinal;
    }
    // What the rules have seen does not join up with what follows a gap.
    if (event.as<event::SpanSummarised>()) makeRules();
    // Nearly all of a recorded program's events are of these four kinds, which most rules have no use for.
    const bool isReadingDue = run_->deliveries.isReadingDue();
    if (!isReadingDue && (event.as<event::StageBegan>() || event.as<event::StageEnded>())) return;
    const bool isOnlyAboutBlocks = !isReadingDue && (event.as<event::Allocated>() || event.as<event::Freed>());
    for (Rule* rule : isOnlyAboutBlocks ? blockRules_ : allRules_) rule->observe(event, *run_);
}

Verdict RuleSet::verdict() const {
    if (isKeptFinal_) return kept_;
    Verdict verdict;
    const std::vector<Coverage::Gap> gaps = gapsInEvidence(*run_);
    auto rule = rules_.begin();
    for (const FindingKind& kind : findingKinds()) {
        Judgement judgement = (*rule++)->judge(*run_);
        addLimits(kind, judgement, gaps, run_->catalog, verdict);
        for (Finding& finding : judgement.findings) {
            finding.kind = kind.name;
            insertBySeverity(verdict.findings, std::move(finding));
        }
    }
    addKeptFindings(verdict, kept_, settledKinds_);
    verdict.findings = causesFirst(std::move(verdict.findings), run_->loaders);
    return verdict;
}

const Catalog& RuleSet::catalog() const {
    return run_->catalog;
}

const RequestLog& RuleSet::gpuRequests() const {
    return run_->gpu.requests();
}

const GpuLevels& RuleSet::gpuLevels() const {
    return run_->gpuLevels;
}

const LoaderGroups& RuleSet::loaders() const {
    return run_->loaders;
}

const SampleLedger& RuleSet::ledger() const {
    return run_->ledger;
}

void RuleSet::keepAllEpochs() {
    run_->ledger.keepAllEpochs();
}

const State& RuleSet::state() const {
    return run_->state;
}

}  // namespace loaderscope
