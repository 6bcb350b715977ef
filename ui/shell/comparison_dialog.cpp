#include "ui/shell/comparison_dialog.h"

#include "ui/widgets/plain_label.h"
#include "ui/widgets/row_view.h"

#include <QBoxLayout>
#include <QDialog>

namespace loaderscope::ui {
namespace {

Row headingRow(const QString& title) {
    return {{.key = title, .description = title, .cells = {{title, Face::Strong}}}};
}

Row remarkRow(const std::string& words) {
    return {{.description = qs(words), .cells = {{qs(words), Face::Small, &Theme::muted}}, .depth = 1}};
}

void addFindings(const RunComparison& comparison, std::vector<Row>& rows) {
    using Fate = FindingChange::Fate;
    rows.push_back(headingRow("Findings"));
    if (comparison.findings.empty()) rows.push_back(remarkRow("Neither run has one."));
    for (const FindingChange& change : comparison.findings) {
        const auto ink = change.fate == Fate::Came   ? &Theme::fault
                         : change.fate == Fate::Went ? &Theme::teal
                                                     : &Theme::muted;
        const QString fate = qs(change.fateName());
        const QString words = qs(change.title + (change.place.empty() ? "" : ", at " + change.place));
        rows.push_back({{.description = fate + ": " + words,
                         .cells = {{words}, {}, {}, {fate, Face::Strong, ink, 0}},
                         .severity = change.severity,
                         .depth = 1}});
    }
}

void addFigures(const FigureGroup& group, std::vector<Row>& rows) {
    constexpr double noticeable = 1.1;
    if (!group.figures.empty()) rows.push_back(headingRow(qs(group.title)));
    for (const FigureChange& figure : group.figures) {
        const double before = figure.before.value_or(0);
        const double after = figure.after.value_or(0);
        const bool isCost = group.unit != FigureGroup::Unit::Count;
        const auto ink = isCost && after > before * noticeable   ? &Theme::fault
                         : isCost && before > after * noticeable ? &Theme::teal
                                                                 : &Theme::muted;
        const QString from = qs(group.text(figure.before));
        const QString to = qs(group.text(figure.after));
        rows.push_back({{.description = qs(figure.label()) + ": from " + from + " to " + to,
                         .cells = {{qs(figure.label())},
                                   {from, Face::Mono, &Theme::text, before},
                                   {to, Face::Mono, &Theme::text, after},
                                   {qs(FigureGroup::changeText(figure)), Face::Mono, ink, after - before}},
                         .depth = 1}});
    }
}

QLabel* selectableLabel(const std::string& text) {
    QLabel* label = plainLabel(qs(text));
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

}  // namespace

void showComparison(QWidget& window, const RunComparison& comparison) {
    auto* dialog = new QDialog(&window);
    dialog->setWindowTitle("Comparison");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    std::vector<Row> rows;
    addFindings(comparison, rows);
    for (const FigureGroup& group : comparison.groups) addFigures(group, rows);
    auto* tree = new RowView(dialog, "Comparison", {"", "Before", "After", "Change"});
    tree->setRows(std::move(rows));
    auto* column = new QVBoxLayout(dialog);
    column->addWidget(selectableLabel(comparison.before + "  →  " + comparison.after));
    column->addWidget(tree, 1);
    for (const FindingChange& change : comparison.findings) {
        if (!change.doubt.empty()) column->addWidget(selectableLabel(change.title + ": " + change.doubt));
    }
    for (const std::string& caveat : comparison.caveats) column->addWidget(selectableLabel(caveat));
    dialog->resize(QSize(860, 760).boundedTo(window.size() * 0.92));
    dialog->show();
}

}  // namespace loaderscope::ui
