#include "ui/shell/findings_panel.h"

#include "core/analysis/naming.h"
#include "ui/widgets/editor.h"

namespace loaderscope::ui {
namespace {

constexpr double findingPadding = 10;
constexpr double findingGap = 8;

QString withoutFolder(const Finding& finding) {
    return qs(finding.message).replace(qs(finding.file), qs(finding.file).section('/', -1));
}

struct FindingCard {
    FindingCard(const Finding& finding, double cardWidth, bool titleOnly)
        : title(qs(finding.title)), message(titleOnly ? "" : withoutFolder(finding)),
          fix(titleOnly || finding.fix.empty() ? "" : qs("Fix: " + finding.fix + ".")),
          width(cardWidth - 2 * findingPadding) {}

    double titleWidth() const { return width - 20 - editorGlyphWidth; }

    double height() const {
        return 2 * findingPadding + paragraphHeight(titleWidth(), title, Face::Strong, 2) +
               (message.isEmpty() ? 0 : 4 + paragraphHeight(width, message, Face::Small, 3)) +
               (fix.isEmpty() ? 0 : paragraphHeight(width, fix, Face::Small, 2));
    }

    void paint(QPainter& painter, QPointF corner, Severity severity) const {
        corner += {findingPadding, findingPadding};
        drawSeverity(painter, corner + QPointF(6, 9), severity);
        corner.ry() +=
            drawParagraph(painter, corner + QPointF(20, 0), titleWidth(), title, Face::Strong, theme().text, 2) + 4;
        if (!message.isEmpty())
            corner.ry() += drawParagraph(painter, corner, width, message, Face::Small, theme().muted, 3);
        if (!fix.isEmpty()) drawParagraph(painter, corner, width, fix, Face::Small, theme().accent, 2);
    }

    QString title;
    QString message;
    QString fix;
    double width;
};

}  // namespace

FindingsPanel::FindingsPanel(Workbench& workbench) : RunView(workbench, "Findings", Backdrop::Panel) {
    setHeading("Findings");
}

void FindingsPanel::showFrame(const FramePointer& frame) {
    RunView::showFrame(frame);
    fitHeight();
}

/// The inspector tells the selected finding in full, and needs the room for any other selection in a low window.
bool FindingsPanel::showsTitleOnly(const Finding& finding) const {
    const Selection& selection = shownRun()->selection;
    return keyOf(finding) == selection.finding ||
           parentWidget()->height() < (selection.kind == Selection::Kind::None ? 560 : 840);
}

void FindingsPanel::fitHeight() {
    if (!shownRun()) return;
    const double most = parentWidget()->height() * (shownRun()->selection.kind == Selection::Kind::None ? 0.55 : 0.36);
    double wanted = bodyRect().top() + (shownRun()->verdict.findings.empty() ? 46 : 4);
    for (const Finding& finding : shownRun()->verdict.findings) {
        if (wanted < most)
            wanted += FindingCard(finding, bodyRect().width() + 8, showsTitleOnly(finding)).height() + findingGap;
    }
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

double FindingsPanel::paintRun(QPainter& painter, const QRectF& area, const RunFrame& run) {
    if (run.verdict.findings.empty()) {
        QStringList unjudged;
        for (const NotMeasured& kind : run.verdict.notMeasured) unjudged << qs(kind.kind + ": " + kind.reason);
        if (!unjudged.isEmpty()) addHotspot({area, "Not measured\n" + unjudged.join('\n')});
        const QString hint = run.live ? "Nothing is wrong in the batches loaded so far. Play to look at more."
                                      : "Nothing is wrong in what this run measured.";
        return drawParagraph(painter, area.topLeft(), area.width(), hint, Face::Small, theme().muted);
    }
    const bool selectionMoved = std::exchange(revealed_, run.selection.finding) != run.selection.finding;
    double top = area.top();
    for (const Finding& finding : run.verdict.findings) {
        const std::string key = keyOf(finding);
        const bool selected = key == run.selection.finding;
        const FindingCard card(finding, area.width() + 8, showsTitleOnly(finding));
        const QRectF box(area.left() - 4, top, area.width() + 8, card.height());
        top = box.bottom() + findingGap;
        if (selected && selectionMoved) scrollIntoView(box);
        if (!isShown(box)) continue;
        fillRounded(painter, box, theme().dark ? theme().raised : theme().background, cardRadius);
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
    return top - area.top();
}

}  // namespace loaderscope::ui
