#pragma once

#include "core/findings/evidence/checkpoints.h"
#include "core/findings/evidence/deliveries.h"
#include "core/findings/evidence/freed_blocks.h"
#include "core/findings/evidence/gpu_levels.h"
#include "core/findings/evidence/gpu_pressure.h"
#include "core/findings/evidence/processes.h"
#include "core/findings/evidence/recent_batches.h"
#include "core/findings/evidence/sample_ledger.h"
#include "core/findings/finding_kind.h"
#include "core/findings/owners/census_log.h"
#include "core/findings/pace/loader_times.h"
#include "core/trace/state/state.h"

#include <memory>
#include <span>

namespace loaderscope::inline findings {

/// What all rules share, up to and including the newest event.
struct RunSoFar {
    void apply(const Event& event);

    Catalog catalog;
    State state;
    Deliveries deliveries;
    RecentBatches recent;
    LoaderGroups loaders;
    SampleLedger ledger;
    Checkpoints checkpoints;
    FreedBlocks freed;
    GpuPressure gpu;
    GpuLevels gpuLevels;
    Processes processes;
    CensusLog censuses;
    LoadingTimes loading;
};

struct Judgement {
    std::vector<Finding> findings;  ///< The registry fills in their kind.
    std::string whyUndecided;       ///< Set where finding nothing does not mean that all is well.
    /// What the rule left unjudged though it judged the rest, such as one loader of two. `why`, `loader`, `seen` and
    /// `missed` count.
    std::vector<Coverage::Gap> gaps;
};

/// One kind of finding, as a fold over events. What a rule keeps must not grow with the length of a healthy run.
class Rule {
public:
    /// More findings of one kind than this would bury the others.
    static constexpr std::size_t maxFindings = 10;
    static constexpr std::size_t maxListedSamples = 1000;

    virtual ~Rule() = default;
    /// StageBegan and StageEnded may be kept from it. `run` has what they say.
    virtual void observe(const Event& event, const RunSoFar& run) = 0;
    virtual Judgement judge(const RunSoFar& run) const = 0;
};

template <class Kind> std::unique_ptr<Rule> makeRule() {
    return std::make_unique<Kind>();
}

}  // namespace loaderscope::inline findings
