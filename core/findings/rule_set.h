#pragma once

#include "core/trace/state/catalog.h"
#include "core/trace/state/state.h"

#include <memory>

namespace loaderscope::inline findings {

class Checkpoints;
class CensusLog;
class GpuLevels;
class LoadingTimes;
class LoaderGroups;
class RequestLog;
class Rule;
class SampleLedger;
struct RunSoFar;

/// Folds a run's events into its catalog, its newest state and every rule. A live run and its stored trace therefore
/// get the same verdict.
class RuleSet {
public:
    RuleSet();
    RuleSet(RuleSet&& other) noexcept;
    RuleSet& operator=(RuleSet&& other) noexcept;
    ~RuleSet();

    void apply(const Event& event);
    /// On the events so far. Cheap enough to ask after every batch.
    Verdict verdict() const;

    const Catalog& catalog() const;
    const State& state() const;
    const RequestLog& gpuRequests() const;
    const GpuLevels& gpuLevels() const;
    const CensusLog& censuses() const;
    const LoadingTimes& loading() const;
    const LoaderGroups& loaders() const;
    const Checkpoints& checkpoints() const;
    const SampleLedger& ledger() const;
    /// See SampleLedger::keepAllEpochs().
    void keepAllEpochs();

private:
    void makeRules();

    std::unique_ptr<RunSoFar> run_;
    std::vector<std::unique_ptr<Rule>> rules_;  ///< One for each kind of finding.
    std::vector<Rule*> allRules_;
    std::vector<Rule*> blockRules_;
    Verdict kept_;
    std::vector<std::string> settledKinds_;
    bool isKeptFinal_ = false;
};

}  // namespace loaderscope::inline findings
