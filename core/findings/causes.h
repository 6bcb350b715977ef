#pragma once

#include "core/findings/evidence/loader_groups.h"
#include "core/trace/state/catalog.h"

namespace loaderscope::inline findings {

/// Gives each finding its cause, puts it right after that, and leaves out those that matter only if unexplained. A
/// warning that has a cause becomes a note, since there is only one thing to mend.
std::vector<Finding> causesFirst(std::vector<Finding> findings, const LoaderGroups& loaders);

/// Makes one finding of two that the same change would mend. `kept` gains `also`, which stands for the other, and the
/// line that the other blames.
void joinFinding(Finding& kept, const Finding& other, FindingFigure also, const Catalog& catalog);
/// Adds a finding about one GPU, or joins it to one that blames the same line in the same way on another.
void addOrJoinGpu(std::vector<Finding>& findings, Finding finding, const Catalog& catalog);

}  // namespace loaderscope::inline findings
