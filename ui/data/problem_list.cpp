#include "ui/data/problem_list.h"

#include "core/views/naming.h"
#include "ui/data/grid_keys.h"

namespace loaderscope::ui {
namespace {

/// More get one line each, so that a paint need not measure those off screen.
constexpr std::size_t mostEntriesInFull = 30;
constexpr double briefEntryHeight = 43;
constexpr double entryIndent = 22;

QString hintForNoProblems(const DatasetView& dataset) {
    if (dataset.check.running) return "Nothing is wrong so far.";
    if (dataset.check.report && dataset.check.report->complete) return "Every sample reads, and every picture decodes.";
    return "Nothing is known to be wrong. Check reads every byte and decodes every picture.";
}

std::string baseNameOf(const std::string& file) {
    return file.ends_with('/') ? file : std::filesystem::path(file).filename().string();
}

}  // namespace

void ProblemList::present(const ViewStatePointer& viewState) {
    if (shownRun() && shownRun()->sessionNumber != viewState->run->sessionNumber) chosen_.reset();
    RunView::present(viewState);
}

std::span<const CheckNote> ProblemList::notes() const {
    const std::shared_ptr<const CheckReport>& report = shownRun()->dataset.check.report;
    return report ? report->notes : std::span<const CheckNote>();
}

ProblemList::Entry ProblemList::entryAt(std::size_t position) const {
    if (position >= problems().size()) {
        const CheckNote& note = notes()[position - problems().size()];
        const std::string place = note.samples.empty() ? baseNameOf(note.file) : formatCount(note.count, "sample");
        return {Severity::Note, note.field.empty() ? "Note" : "Note on " + note.field,
                place,          note.message,
                note.fix,       "Note: " + note.message + "\n" + note.fix};
    }
    const Error& problem = problems()[position];
    const std::string file = baseNameOf(problem.file);
    const std::string byte = problem.offsetBytes ? "byte " + formatCount(*problem.offsetBytes) : "";
    if (!problem.sample) return {Severity::Error, file, byte, problem.cause, problem.fix, problem.describe()};
    return {Severity::Error,
            "Sample " + formatCount(*problem.sample),
            byte.empty() ? file : file + ", " + byte,
            problem.cause,
            problem.fix,
            problem.describe()};
}

double ProblemList::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    const std::size_t count = problems().size() + notes().size();
    if (count == 0) drawHint(painter, area, hintForNoProblems(run.dataset));
    if (count <= mostEntriesInFull) {
        double filled = 0;
        for (std::size_t position = 0; position < count; ++position)
            filled += paintEntry(painter, area.topLeft() + QPointF(0, filled), position, false);
        return filled;
    }
    const auto placeOf = [&](std::size_t position) {
        return area.topLeft() + QPointF(0, static_cast<double>(position) * briefEntryHeight);
    };
    for (auto position = static_cast<std::size_t>(scrollOffset() / briefEntryHeight);
         position < count && placeOf(position).y() < height(); ++position) {
        paintEntry(painter, placeOf(position), position, true);
    }
    if (std::exchange(revealChosen_, false) && chosen_)
        scrollIntoView({placeOf(*chosen_), QSizeF(1, briefEntryHeight)});
    return placeOf(count).y() - area.top();
}

double ProblemList::paintEntry(QPainter& painter, QPointF topLeft, std::size_t position, bool brief) {
    const Entry entry = entryAt(position);
    const double room = bodyRect().width() - entryIndent;
    const QString cause = qs(asSentence(entry.cause));
    const QString fix = brief || entry.fix.empty() ? QString() : qs("Fix: " + entry.fix + ".");
    const double causeHeight = paragraphHeight(room, cause, Face::Small, brief ? 1 : 5);
    const double entryHeight =
        brief ? briefEntryHeight : 26 + causeHeight + (fix.isEmpty() ? 0 : paragraphHeight(room, fix, Face::Small, 3));
    const QRectF row(topLeft - QPointF(6, 0), QSizeF(bodyRect().width() + 10, entryHeight - 2));
    if (position == chosen_) {
        fillRounded(painter, row, theme().raised, 6);
        strokeRounded(painter, row, theme().accent, 6);
        if (std::exchange(revealChosen_, false)) scrollIntoView(row);
    }
    drawSeverity(painter, topLeft + QPointF(7, 12), entry.severity);
    const QRectF title(topLeft + QPointF(entryIndent, 3), QSizeF(room, 18));
    const double taken =
        drawText(painter, title, qs(entry.title), Face::Strong, theme().text, Qt::AlignLeft, Qt::ElideMiddle);
    drawText(painter, title.adjusted(taken + 8, 0, 0, 0), qs(entry.place), Face::Small, theme().muted, Qt::AlignRight,
             Qt::ElideLeft);
    drawParagraph(painter, title.bottomLeft(), room, cause, Face::Small, theme().muted, brief ? 1 : 5);
    drawParagraph(painter, title.bottomLeft() + QPointF(0, causeHeight), room, fix, Face::Small, theme().accent, 3);
    addHotspot({row, qs(entry.description), [this, position] { choose(position); }});
    return entryHeight;
}

void ProblemList::choose(std::size_t position) {
    if (position >= problems().size() + notes().size()) return;  // A newer view state has come since the paint.
    chosen_ = position;
    revealChosen_ = true;
    setAccessibleDescription(qs(entryAt(position).description));
    update();
    if (position < problems().size())
        onProblem_(problems()[position]);
    else
        onNote_(notes()[position - problems().size()]);
}

void ProblemList::keyPressEvent(QKeyEvent* event) {
    const std::int64_t count = std::ssize(problems()) + std::ssize(notes());
    const std::optional<std::int64_t> step = stepForKey(event->key(), 1, 10, count);
    if (!step || count == 0) return event->ignore();
    choose(chosen_ ? std::clamp<std::int64_t>(static_cast<std::int64_t>(*chosen_) + *step, 0, count - 1) : 0);
}

}  // namespace loaderscope::ui
