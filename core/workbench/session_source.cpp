#include "core/analysis/naming.h"
#include "core/events/event.h"
#include "core/workbench/session.h"

#include <algorithm>

namespace loaderscope {
namespace {

StackId blamedStack(const Finding& finding, const Catalog& catalog) {
    const auto site = std::ranges::find_if(
        finding.sites, [&](const FindingSite& candidate) { return catalog.site(candidate.at.stack) != nullptr; });
    return site == finding.sites.end() ? StackId::None : site->at.stack;
}

/// In `mainFile` if there is one.
std::optional<SourcePlace> placeIn(StackId stack, const Catalog& catalog, const std::string& mainFile = {}) {
    const StackFrame* frame = catalog.site(stack);
    if (!mainFile.empty()) {
        const std::vector<StackFrame>& frames = catalog.frames(stack);
        const auto inMain = std::ranges::find(frames, mainFile, &StackFrame::file);
        frame = inMain == frames.end() ? nullptr : &*inMain;
    }
    if (!frame || frame->file.empty() || frame->line == 0) return std::nullopt;
    return SourcePlace{frame->file, frame->line};
}

}  // namespace

void Session::showCode(RunFrame& frame) {
    const RunIndex& index = run_->index;
    const Catalog& catalog = index.catalog();
    const Selection& selection = navigator().selection();
    ProgramView& program = frame.program;
    // The folder depends on what the trace declares, which is not known before its first events are read.
    if (!run_->sources || readingTrace_) run_->sources.emplace(sourceFolderOf(catalog, path_));
    SourceShelf& sources = *run_->sources;
    program.sourceFolder = sources.folder();
    for (const Finding& finding : run_->verdict.findings) {
        if (const std::optional<SourcePlace> place = placeIn(blamedStack(finding, catalog), catalog))
            program.blamedLines.emplace(keyOf(finding), *place);
    }

    const bool hasChosenFrame = sources.illustrate(frame.inspection, catalog, selection.frame);
    const Finding* finding = selectedFinding();
    const std::optional<NodeRecord> node = index.node(selection.node);
    const StackId stack = finding ? blamedStack(*finding, catalog)
                          : node  ? index.eventAt(node->created).stamp.stack
                                  : index.state().now.stack;
    const std::optional<SourcePlace> place =
        hasChosenFrame ? selection.frame : placeIn(stack, catalog, program.sourcePath);
    // Elsewhere the room is better spent on samples, until the user points at something that has code.
    const bool isWanted = !program.sourcePath.empty() || frame.workspace == Workspace::Ownership;
    if (place && (isWanted || hasChosenFrame || finding || node) && sources.find(catalog, place->file)) {
        lastSourcePath_ = program.sourcePath = place->file;
        program.currentLine = place->line;
    } else if (isWanted && program.sourcePath.empty()) {
        program.sourcePath = lastSourcePath_;
    }
    program.source = sources.find(catalog, program.sourcePath);
    const bool hasSourceView = frame.workspace == Workspace::Batches || frame.workspace == Workspace::Ownership;
    if (!hasSourceView && program.source && !program.source->whyIncomplete.empty())
        frame.inspection.sections.push_back({.heading = "Source", .text = program.source->whyIncomplete});
}

}  // namespace loaderscope
