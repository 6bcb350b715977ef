#include "ui/shell/findings_panel.h"

#include "core/views/naming.h"
#include "ui/widgets/editor.h"
#include "ui/widgets/row_delegates.h"
#include "ui/widgets/splitter.h"

#include <QResizeEvent>

namespace loaderscope::ui {
namespace {

constexpr int hintHeight = 42;

QString withoutFolder(const Finding& finding) {
    if (finding.file.empty()) return qs(finding.message);
    return qs(finding.message).replace(qs(finding.file), qs(finding.file).section('/', -1));
}

RowLook lookOf(const Finding& finding, bool titleOnly) {
    // A finding is told in full by the inspector, and a remark nowhere else.
    const int messageLines = finding.kind.empty() ? 7 : 3;
    const QString fix = titleOnly || finding.fix.empty() ? "" : qs("Fix: " + finding.fix + ".");
    return {.key = qs(finding.kind.empty() ? finding.title : keyOf(finding)),
            .description = qs(finding.title + "\n" + finding.message),
            .cells = {{qs(finding.title), Face::Strong, &Theme::text, {}, 2},
                      {titleOnly ? "" : withoutFolder(finding), Face::Small, &Theme::muted, {}, messageLines},
                      {fix, Face::Small, &Theme::accent, {}, 2}},
            .severity = finding.severity};
}

bool mayYetShowLoader(const RunViewState& run) {
    return run.runningAhead || run.status.isLive();
}

/// What the run did not see, in the form of notes.
std::vector<Finding> remarksOn(const RunViewState& run) {
    std::vector<Finding> remarks;
    std::vector<std::string> told{run.whyNoLoader};
    const auto tell = [&](const std::string& title, const std::string& clause, const std::string& shown) {
        if (remarks.empty() || remarks.back().title != title)
            remarks.push_back({.severity = Severity::Note, .title = title});
        QString sentence = qs(shown + '.');
        if (sentence.size() > 1 && sentence[0].isLetter()) sentence[0] = sentence[0].toUpper();
        std::string& message = remarks.back().message;
        message += (message.empty() ? "" : " ") + sentence.toStdString();
        told.push_back(clause);
    };
    const auto isNews = [&](const std::string& clause) { return std::ranges::count(told, clause) == 0; };
    if (!run.whyNoLoader.empty() && !mayYetShowLoader(run))
        tell("No loader was seen", run.whyNoLoader, run.whyNoLoader);
    for (const PartlyMeasured& entry : run.verdict.partlyMeasured) {
        if (isNews(entry.why)) tell("Measured only in part", entry.why, entry.whyWithShare());
    }
    for (const std::string& notice : run.notices) {
        if (isNews(notice)) tell("About this recording", notice, notice);
    }
    return remarks;
}

/// Empty where cards say it all.
QString hintOf(const RunViewState& run) {
    if (!run.verdict.findings.empty()) return {};
    if (!run.whyNoLoader.empty()) return mayYetShowLoader(run) ? "No loader has been seen yet." : "";
    return run.live ? "Nothing is wrong in the batches loaded so far. Play to look at more."
                    : "Nothing is wrong in what this run measured.";
}

}  // namespace

FindingsPanel::FindingsPanel(Workbench& workbench) : RowCard(workbench, "Findings", Backdrop::Panel) {
    setHeading("Findings");
    setMinimumHeight(40);
}

void FindingsPanel::present(const ViewStatePointer& viewState) {
    RowCard::present(viewState);
    fitHeight();
    if (std::exchange(revealed_, shownRun()->selection.finding) != shownRun()->selection.finding)
        rowView().select(qs(revealed_));
}

/// The inspector tells the selected finding in full, and needs the room for any other selection in a low window.
bool FindingsPanel::showsTitleOnly(const Finding& finding) const {
    const Selection& selection = shownRun()->selection;
    return (!finding.kind.empty() && keyOf(finding) == selection.finding) ||
           parentWidget()->height() < (selection.kind == Selection::Kind::None ? 560 : 840);
}

std::vector<Row> FindingsPanel::rowsOf(const RunViewState& run) const {
    std::vector<Row> rows;
    for (const Finding& finding : run.verdict.findings) {
        const std::string key = keyOf(finding);
        Row& row =
            rows.emplace_back(Row{lookOf(finding, showsTitleOnly(finding)), selecting(Selection::ofFinding(key))});
        if (const auto place = run.program.blamedLines.find(key); place != run.program.blamedLines.end()) {
            const Hotspot button = editorHotspot(*this, {}, place->second, run.program.sourceFolder);
            std::tie(row.look.editorTip, row.openEditor) = std::pair(button.name, button.activate);
        }
    }
    for (const Finding& remark : remarksOn(run)) rows.push_back({lookOf(remark, showsTitleOnly(remark))});
    return rows;
}

QRect FindingsPanel::rowsRect() const {
    return RowCard::rowsRect().adjusted(2, shownRun() && !hintOf(*shownRun()).isEmpty() ? hintHeight : 0, -2, 0);
}

void FindingsPanel::fitHeight() {
    if (!shownRun()) return;
    showRows(rowsOf(*shownRun()));
    const int most = parentWidget()->height() * (shownRun()->selection.kind == Selection::Kind::None ? 55 : 36) / 100;
    int wanted = rowsRect().top() + 4;
    for (const Row& row : rowView().rows()) {
        if (wanted < most) wanted += ParagraphDelegate::heightOf(row.look, rowsRect().width());
    }
    Splitter::suggestLength(*this, std::min(wanted, most));
    rowView().setGeometry(rowsRect());
}

void FindingsPanel::resizeEvent(QResizeEvent* event) {
    RowCard::resizeEvent(event);
    // Not at once, since the splitter is still placing its parts.
    if (event->size().width() != event->oldSize().width())
        QMetaObject::invokeMethod(this, [this] { fitHeight(); }, Qt::QueuedConnection);
}

void FindingsPanel::selectNext() {
    if (!shownRun() || shownRun()->verdict.findings.empty()) return;
    const std::vector<Finding>& findings = shownRun()->verdict.findings;
    const auto selected = std::ranges::find(findings, shownRun()->selection.finding, keyOf);
    workbench().select(
        Selection::ofFinding(keyOf(findings.end() - selected > 1 ? *std::next(selected) : findings.front())));
}

void FindingsPanel::paintHeader(QPainter& painter, const QRectF& area) {
    if (!shownRun()) return;
    const Verdict& verdict = shownRun()->verdict;
    if (!verdict.findings.empty())
        drawText(painter, area, QString::number(verdict.findings.size()), Face::Strong, theme().text);
}

double FindingsPanel::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    const QString hint = hintOf(run);
    if (hint.isEmpty()) return 0;
    drawParagraph(painter, area.topLeft(), area.width(), hint, Face::Small, theme().muted, 2);
    QStringList unjudged;
    for (const NotMeasured& kind : run.verdict.notMeasured) unjudged << qs(kind.kind + ": " + kind.reason);
    if (!unjudged.isEmpty())
        addHotspot({{area.topLeft(), QSizeF(area.width(), hintHeight)}, "Not measured\n" + unjudged.join('\n')});
    return 0;
}

}  // namespace loaderscope::ui
