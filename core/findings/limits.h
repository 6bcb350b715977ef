#pragma once

#include "core/findings/rule.h"

/// What a verdict does not cover.
namespace loaderscope::inline findings {

/// Enough batches that a loader is more than a look at the data or a sanity check.
inline constexpr std::uint64_t minBatchesToMatter = 20;

/// Those that the source reported, and those that show in what its loaders delivered.
std::vector<Coverage::Gap> gapsInEvidence(const RunSoFar& run);
/// Lists the kind as not measured, as partly measured, or not at all.
void addLimits(const FindingKind& kind, const Judgement& judgement, std::span<const Coverage::Gap> gapsInEvidence,
               const Catalog& catalog, Verdict& verdict);

/// For a rule about waits. Adds the gaps of loaders that it could not judge, if the loop waited for them for `minShare`
/// of its time.
void addGapsIfWaitedFor(std::vector<Coverage::Gap> gaps, double minShare, const RunSoFar& run, Judgement& judgement);
/// For a rule that compares ranks.
void addGapOfAbsentRanks(const Catalog& catalog, Judgement& judgement);

}  // namespace loaderscope::inline findings
