#include "core/findings/rule_set.h"

#include "core/findings/causes.h"
#include "core/findings/limits.h"
#include "core/findings/rule.h"
#include "core/trace/events/event.h"

#include <algorithm>

namespace loaderscope::inline findings {
namespace {

void insertBySeverity(std::vector<Finding>& findings, Finding finding) {
    const auto place = std::ranges::upper_bound(findings, finding.severity, {}, &Finding::severity);
    findings.insert(place, std::move(finding));
}

/// The trace has dropped or renumbered the events that the findings point at.
Verdict movedTo(Verdict verdict, const Moment& keptAt) {
    for (Finding& finding : verdict.findings) {
        finding.severity = std::min(finding.severity, Severity::Note);
        finding.at = keptAt;
        finding.node = {};
        finding.batch = {};
        finding.loader = {};
        if (!finding.cause.empty()) finding.possibleCauses = {finding.cause};
        for (FindingSite& site : finding.sites)
            site.at = {keptAt.sequence, keptAt.timeNs, site.at.stack, keptAt.thread, keptAt.batchesDelivered};
    }
    return verdict;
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

void RunSoFar::apply(const Event& event) {
    catalog.apply(event);
    state.apply(event);
    deliveries.apply(event, state, catalog);
    recent.apply(deliveries, state);
    loaders.apply(event, state, catalog);
    ledger.apply(event, state, deliveries, loaders);
    checkpoints.apply(event, state, ledger, loaders);
    freed.apply(event, state);
    gpu.apply(event, state, catalog);
    gpuLevels.apply(event, state, catalog, deliveries);
    processes.apply(event, state);
    censuses.apply(event, state.now);
    loading.apply(event, state, deliveries, processes);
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
        kept_ = movedTo(kept->verdict, run_->state.now);
        settledKinds_ = kept->settledKinds;
        isKeptFinal_ = kept->isFinal;
    }
    // What the rules have seen does not join up with what follows a gap.
    if (event.as<event::SpanSummarised>()) makeRules();
    const SeenBy seenBy = run_->deliveries.isReadingDue() ? SeenBy::AllRules : event.declaration().seenBy;
    if (seenBy == SeenBy::NoRules) return;
    for (Rule* rule : seenBy == SeenBy::MemoryRules ? blockRules_ : allRules_) rule->observe(event, *run_);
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

const CensusLog& RuleSet::censuses() const {
    return run_->censuses;
}

const LoadingTimes& RuleSet::loading() const {
    return run_->loading;
}

const LoaderGroups& RuleSet::loaders() const {
    return run_->loaders;
}

const Checkpoints& RuleSet::checkpoints() const {
    return run_->checkpoints;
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

}  // namespace loaderscope::inline findings
