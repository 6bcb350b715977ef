#include "core/workbench/view_state.h"

#include "core/findings/finding_kind.h"

namespace loaderscope::inline workbench {

Destination destinationOf(const Finding& finding, const RunViewState& run) {
    switch (whereShown(finding)) {
    case ShownIn::GpuMemory:
    case ShownIn::FullGpu: return {Workspace::Memory};
    case ShownIn::Sample:
        return {Workspace::Batches, run.values && run.values->hasText() ? BatchPage::Text : BatchPage::Values};
    case ShownIn::Text: return {Workspace::Batches, BatchPage::Text};
    case ShownIn::Stages: return {Workspace::Batches, BatchPage::Stages};
    case ShownIn::Layout: return {Workspace::Batches, BatchPage::Layout};
    case ShownIn::Timing: return {Workspace::Batches, run.isOfPython ? std::optional(BatchPage::Lines) : std::nullopt};
    case ShownIn::SampleOrder:
    case ShownIn::SampleRepeats:
    case ShownIn::SampleGaps:
        return {!finding.file.empty() && run.dataset.contents ? Workspace::Data : Workspace::Batches,
                BatchPage::Ledger};
    case ShownIn::Subject: break;
    }
    if (!finding.owner.empty()) return {Workspace::Memory};
    if (finding.node != NodeId::None && covers(run.evidence, Evidence::CheckedMemory)) return {Workspace::Ownership};
    return {!finding.file.empty() && run.dataset.contents ? Workspace::Data : Workspace::Batches};
}

}  // namespace loaderscope::inline workbench
