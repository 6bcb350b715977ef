#include "ui/shell/findings_panel.h"

#include "core/views/naming.h"
#include "ui/widgets/editor.h"

namespace loaderscope::ui {
namespace {

constexpr double findingPadding = 10;
constexpr double findingGap = 8;

QString withoutFolder(const Finding& finding) {
    if (finding.file.empty()) return qs(finding.message);
    return qs(finding.message).replace(qs(finding.file), qs(finding.file).section('/', -1));
}

struct FindingCard {
    FindingCard(const Finding& finding, double cardWidth, bool titleOnly)
        : title(qs(finding.title)), message(titleOnly ? "" : withoutFolder(finding)),
          fix(titleOnly || finding.fix.empty() ? "" : qs("Fix: " + finding.fix + ".")),
          width(cardWidth - 2 * findingPadding),
          // A finding is told in full by the inspector, and a remark nowhere else.
          messageLines(finding.kind.empty() ? 7 : 3) {}

    double titleWidth() const { return width - 20 - editorGlyphWidth; }

    double height() const {
        return 2 * findingPadding + paragraphHeight(titleWidth(), title, Face::Strong, 2) +
               (message.isEmpty() ? 0 : 4 + paragraphHeight(width, message, Face::Small, messageLines)) +
               (fix.isEmpty() ? 0 : paragraphHeight(width, fix, Face::Small, 2));
    }

    void paint(QPainter& painter, QPointF corner, Severity severity) const {
        corner += {findingPadding, findingPadding};
        drawSeverity(painter, corner + QPointF(6, 9), severity);
        corner.ry() +=
            drawParagraph(painter, corner + QPointF(20, 0), titleWidth(), title, Face::Strong, theme().text, 2) + 4;
        if (!message.isEmpty())
            corner.ry() += drawParagraph(painter, corner, width, message, Face::Small, theme().muted, messageLines);
        if (!fix.isEmpty()) drawParagraph(painter, corner, width, fix, Face::Small, theme().accent, 2);
    }

    QString title;
    QString message;
    QString fix;
    double width;
    int messageLines;
};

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

void paintBox(QPainter& painter, const QRectF& box) {
    fillRounded(painter, box, theme().dark ? theme().raised : theme().background, cardRadius);
}

}  // namespace

FindingsPanel::FindingsPanel(Workbench& workbench) : RunView(workbench, "Findings", Backdrop::Panel) {
    setHeading("Findings");
}

void FindingsPanel::present(const ViewStatePointer& viewState) {
    RunView::present(viewState);
    fitHeight();
}

/// The inspector tells the selected finding in full, and needs the room for any other selection in a low window.
bool FindingsPanel::showsTitleOnly(const Finding& finding) const {
    const Selection& selection = shownRun()->selection;
    return (!finding.kind.empty() && keyOf(finding) == selection.finding) ||
           parentWidget()->height() < (selection.kind == Selection::Kind::None ? 560 : 840);
}

void FindingsPanel::fitHeight() {
    if (!shownRun()) return;
    const double most = parentWidget()->height() * (shownRun()->selection.kind == Selection::Kind::None ? 0.55 : 0.36);
    double wanted = bodyRect().top() + (hintOf(*shownRun()).isEmpty() ? 4 : 46);
    for (const Finding& finding : shownRun()->verdict.findings) {
        if (wanted < most)
            wanted += FindingCard(finding, bodyRect().width() + 8, showsTitleOnly(finding)).height() + findingGap;
    }
    for (const Finding& remark : remarksOn(*shownRun()))
        wanted += FindingCard(remark, bodyRect().width() + 8, showsTitleOnly(remark)).height() + findingGap;
    setFixedHeight(qRound(std::min(wanted, most)));
}

void FindingsPanel::selectNext() {
    if (!shownRun() || shownRun()->verdict.findings.empty()) return;
    const std::vector<Finding>& findings = shownRun()->verdict.findings;
    const auto selected = std::ranges::find(findings, shownRun()->selection.finding, keyOf);
    workbench().select(
        Selection::ofFinding(keyOf(findings.end() - selected > 1 ? *std::next(selected) : findings.front())));
}

void FindingsPanel::paintHeader(QPainter& painter, const QRectF& area) {
    painter.fillRect(QRectF(0, 0, width(), 1), theme().border);
    if (!shownRun()) return;
    const Verdict& verdict = shownRun()->verdict;
    if (!verdict.findings.empty())
        drawText(painter, area, QString::number(verdict.findings.size()), Face::Strong, theme().text);
}

double FindingsPanel::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    double top = area.top();
    if (const QString hint = hintOf(run); !hint.isEmpty()) {
        top += drawParagraph(painter, area.topLeft(), area.width(), hint, Face::Small, theme().muted) + findingGap;
        QStringList unjudged;
        for (const NotMeasured& kind : run.verdict.notMeasured) unjudged << qs(kind.kind + ": " + kind.reason);
        if (!unjudged.isEmpty())
            addHotspot({QRectF(area.topLeft(), QPointF(area.right(), top)), "Not measured\n" + unjudged.join('\n')});
    }
    const bool selectionMoved = std::exchange(revealed_, run.selection.finding) != run.selection.finding;
    for (const Finding& finding : run.verdict.findings) {
        const std::string key = keyOf(finding);
        const bool selected = key == run.selection.finding;
        const FindingCard card(finding, area.width() + 8, showsTitleOnly(finding));
        const QRectF box(area.left() - 4, top, area.width() + 8, card.height());
        top = box.bottom() + findingGap;
        if (selected && selectionMoved) scrollIntoView(box);
        if (!isShown(box)) continue;
        paintBox(painter, box);
        if (selected) strokeRounded(painter, box, colourOf(finding.severity), cardRadius, 1.5);
        card.paint(painter, box.topLeft(), finding.severity);
        addHotspot({box, qs(finding.title + "\n" + finding.message), selecting(Selection::ofFinding(key))});
        if (const auto place = run.program.blamedLines.find(key); place != run.program.blamedLines.end()) {
            const QRectF button(box.right() - findingPadding - editorGlyphWidth, box.top() + findingPadding - 2,
                                editorGlyphWidth, 22);
            drawEditorGlyph(painter, button);
            addHotspot(editorHotspot(*this, button, place->second, run.program.sourceFolder));
        }
    }
    for (const Finding& remark : remarksOn(run)) {
        const FindingCard card(remark, area.width() + 8, showsTitleOnly(remark));
        const QRectF box(area.left() - 4, top, area.width() + 8, card.height());
        top = box.bottom() + findingGap;
        paintBox(painter, box);
        card.paint(painter, box.topLeft(), remark.severity);
        addHotspot({box, qs(remark.title + "\n" + remark.message)});
    }
    return top - area.top();
}

}  // namespace loaderscope::ui
