#include "core/trace/events/event.h"
#include "core/views/naming.h"
#include "core/workbench/builders/builders.h"

#include <algorithm>

namespace loaderscope::inline workbench {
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

ProgramView buildProgramView(const BuilderInputs& inputs, const std::filesystem::path& trace,
                             const std::optional<SourcePlace>& timedPlace, Inspection& inspection) {
    const OpenRun& run = inputs.run;
    const Workspace workspace = inputs.viewport.workspace;
    const RunIndex& index = run.index;
    const Catalog& catalog = index.catalog();
    const Selection& selection = run.selection();
    ProgramView program{.example = std::string(catalog.attribute("example")),
                        .fixed = catalog.attribute("fixed") == "true",
                        .summary = std::string(catalog.attribute("summary")),
                        .sourcePath = std::string(catalog.attribute("main-source"))};
    // The folder depends on what the trace declares, which is not known before its first events are read.
    if (!run.caches.sourceFiles || inputs.isOpening) run.caches.sourceFiles.emplace(sourceFolderOf(catalog, trace));
    SourceFiles& sources = *run.caches.sourceFiles;
    program.sourceFolder = sources.folder();
    for (const Finding& finding : run.verdict.findings) {
        if (const std::optional<SourcePlace> place = placeIn(blamedStack(finding, catalog), catalog))
            program.blamedLines.emplace(keyOf(finding), *place);
    }

    const bool hasChosenFrame = sources.illustrate(inspection, catalog, selection.frame);
    const Finding* finding = run.selectedFinding();
    const std::optional<NodeRecord> node = index.node(selection.node);
    const StackId stack = finding                    ? blamedStack(*finding, catalog)
                          : node                     ? index.eventAt(node->created).stamp.stack
                          : !selection.owner.empty() ? index.owners().account.stackOf(selection.owner)
                                                     : index.state().now.stack;
    const std::optional<SourcePlace> place = timedPlace       ? timedPlace
                                             : hasChosenFrame ? selection.frame
                                                              : placeIn(stack, catalog, program.sourcePath);
    // Elsewhere the room is better spent on samples, until the user points at something that has code.
    const bool isWanted = !program.sourcePath.empty() || workspace == Workspace::Ownership;
    if (place && (isWanted || timedPlace || hasChosenFrame || finding || node) && sources.find(catalog, place->file)) {
        run.caches.lastSourcePath = program.sourcePath = place->file;
        program.currentLine = place->line;
    } else if (isWanted && program.sourcePath.empty()) {
        program.sourcePath = run.caches.lastSourcePath;
    }
    program.source = sources.find(catalog, program.sourcePath);
    const bool hasSourceView = workspace == Workspace::Batches || workspace == Workspace::Ownership;
    if (!hasSourceView && program.source && !program.source->whyIncomplete.empty())
        inspection.sections.push_back({.heading = "Source", .text = program.source->whyIncomplete});
    return program;
}

}  // namespace loaderscope::inline workbench
