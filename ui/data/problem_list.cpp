#include "ui/data/problem_list.h"

#include "core/views/naming.h"

namespace loaderscope::ui {
namespace {

/// More get two lines each, so that laying them out need not wrap every one.
constexpr std::size_t mostEntriesInFull = 30;

QString hintForNoProblems(const DatasetView& dataset) {
    if (dataset.check.running) return "Nothing is wrong so far.";
    if (dataset.check.report && dataset.check.report->complete) return "Every sample reads, and every image decodes.";
    return "Nothing is known to be wrong. Check reads every byte and decodes every image.";
}

std::string baseNameOf(const std::string& file) {
    return file.ends_with('/') ? file : std::filesystem::path(file).filename().string();
}

RowLook entryOf(Severity severity, const std::string& title, const std::string& place, const std::string& cause,
                const std::string& fix, const std::string& description, bool isBrief) {
    return {.key = qs(description),
            .description = qs(description),
            .cells = {{qs(title), Face::Strong},
                      {qs(asSentence(cause)), Face::Small, &Theme::muted, {}, isBrief ? 1 : 5},
                      {isBrief || fix.empty() ? "" : qs("Fix: " + fix + "."), Face::Small, &Theme::accent, {}, 3}},
            .aside = {qs(place), Face::Small, &Theme::muted},
            .severity = severity};
}

RowLook entryOf(const Error& problem, bool isBrief) {
    const std::string file = baseNameOf(problem.file);
    const std::string byte = problem.offsetBytes ? "byte " + formatCount(*problem.offsetBytes) : "";
    const std::string place = !problem.sample ? byte : byte.empty() ? file : file + ", " + byte;
    return entryOf(Severity::Error, problem.sample ? "Sample " + formatCount(*problem.sample) : file, place,
                   problem.cause, problem.fix, problem.describe(), isBrief);
}

RowLook entryOf(const CheckNote& note, bool isBrief) {
    return entryOf(Severity::Note, note.field.empty() ? "Note" : "Note on " + note.field,
                   note.samples.empty() ? baseNameOf(note.file) : formatCount(note.count, "sample"), note.message,
                   note.fix, "Note: " + note.message + "\n" + note.fix, isBrief);
}

}  // namespace

void ProblemList::present(const ViewStatePointer& viewState) {
    RowCard::present(viewState);
    const DatasetView& dataset = viewState->run->dataset;
    if (!rowView().rows().empty() && dataset.problems == shownProblems_ && dataset.check.report == shownReport_) return;
    shownProblems_ = dataset.problems;
    shownReport_ = dataset.check.report;
    const std::span<const CheckNote> notes = shownReport_ ? shownReport_->notes : std::span<const CheckNote>();
    const bool isBrief = shownProblems_->size() + notes.size() > mostEntriesInFull;
    std::vector<Row> rows;
    for (const Error& problem : *shownProblems_)
        rows.push_back({entryOf(problem, isBrief), std::bind_front(onProblem_, problem)});
    for (const CheckNote& note : notes) rows.push_back({entryOf(note, isBrief), std::bind_front(onNote_, note)});
    rowView().setUniformRowHeights(isBrief);
    showRows(std::move(rows), hintForNoProblems(dataset));
}

}  // namespace loaderscope::ui
