#include "core/views/naming.h"
#include "core/workbench/builders/builders.h"

#include <fmt/format.h>

namespace loaderscope::inline workbench {
namespace {

Inspection inspectSample(const OpenRun& run, const Dataset* dataset, std::uint64_t sample) {
    const Selection& selection = run.selection();
    const BatchDetail* shown = run.batch();
    if (shown && selection.slot && selection.batch == shown->record.start.batch &&
        *selection.slot < shown->slots.size())
        return inspectSlot(*shown, *selection.slot);

    Inspection inspection{"Sample " + formatCount(sample)};
    InspectionSection facts;
    if (const std::optional<BatchDetail> batch = queryBatch(run.index, run.index.range().lastBatchWith(sample))) {
        if (const SlotDetail* slot = batch->slotOf(sample))
            return inspectSlot(*batch, static_cast<std::uint32_t>(slot - batch->slots.data()));
        facts.rows.push_back({"Left out of", fmt::format("batch {}", batch->record.start.number),
                              Selection::ofBatch(batch->record.start.batch)});
        for (const event::SampleFailed& failed : batch->failures) {
            if (failed.sample != sample) continue;
            inspection.sections.push_back({.text = asSentence(failed.message), .tone = InspectionSection::Tone::Fault});
            if (!dataset)
                std::ranges::copy(originRows(failed.file, failed.offsetBytes, std::nullopt),
                                  std::back_inserter(facts.rows));
        }
    } else {
        facts.rows.push_back({"Used in", "no batch so far"});
    }
    if (dataset && sample < dataset->progress().samples) {
        if (const Result<SampleOrigin> origin = dataset->locate(sample)) {
            std::ranges::copy(originRows(origin->file, origin->offsetBytes, origin->sizeBytes),
                              std::back_inserter(facts.rows));
        }
    }
    inspection.sections.push_back(std::move(facts));
    return inspection;
}

}  // namespace

Inspection buildInspection(const BuilderInputs& inputs) {
    const OpenRun& run = inputs.run;
    const Selection& selection = run.selection();
    const BatchDetail* batch = run.batch();
    if (selection.kind == Selection::Kind::Sample && selection.sample)
        return inspectSample(run, inputs.dataset, *selection.sample);
    if (selection.kind == Selection::Kind::Node) return inspectNode(run.index, selection.node);
    if (selection.kind == Selection::Kind::Owner) return inspectOwner(run.index, selection.owner, run.baseline());
    if (const Finding* finding = run.selectedFinding()) return inspectFinding(run.index, *finding);
    if (batch && ((!inputs.viewport.inspectEvents && !run.index.catalog().isSnapshot()) ||
                  selection.kind == Selection::Kind::Batch))
        return inspectBatch(run.index, *batch);
    return inspectEvent(run.index);
}

}  // namespace loaderscope::inline workbench
