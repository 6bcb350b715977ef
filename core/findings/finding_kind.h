#pragma once

#include "core/trace/events/verdict.h"

#include <memory>
#include <span>

namespace loaderscope::inline findings {

class Rule;

/// Which events a rule must see together.
enum class Scope {
    Run,      ///< Those of all ranks, so it is judged on the merged trace.
    Machine,  ///< It takes all processes for one machine's, so it is judged on each trace alone.
};

/// What best shows a finding's evidence.
enum class ShownIn {
    Subject,  ///< Its object, its file or its batch, whichever it has.
    Sample,   ///< Its first sample's values.
    Text,     ///< Likewise, as tokens.
    Stages,   ///< Likewise, after each transform.
    Layout,
    Timing,
    SampleOrder,
    SampleRepeats,  ///< The order of samples, with repeats marked as faults.
    SampleGaps,     ///< Likewise with the samples that never came.
    GpuMemory,
    FullGpu,  ///< That GPU's memory, which then comes first even when the finding is not selected.
};

/// All that is known about a kind of finding. Each file in rules/ defines one.
struct FindingKind {
    std::string_view name;
    std::unique_ptr<Rule> (*makeRule)() = nullptr;
    /// Unless it includes evidence about blocks, Allocated and Freed may be kept from the rule.
    Evidence needs = Evidence::None;
    /// Without this the rule still finds some faults of its kind, so a gap in it leaves the kind partly measured.
    Evidence alsoUses = Evidence::None;
    Scope scope = Scope::Run;
    ShownIn shownIn = ShownIn::Subject;
};

std::span<const FindingKind> findingKinds();
/// Null for a kind from a newer release's trace.
const FindingKind* kindOf(const Finding& finding);
ShownIn whereShown(const Finding& finding);

}  // namespace loaderscope::inline findings
