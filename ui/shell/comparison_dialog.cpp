#include "ui/shell/comparison_dialog.h"

#include "ui/widgets/canvas.h"

#include <QBoxLayout>
#include <QDialog>

namespace loaderscope::ui {
namespace {

class ComparisonView final : public Canvas {
public:
    explicit ComparisonView(std::shared_ptr<const RunComparison> comparison)
        : Canvas("Comparison", Backdrop::Card), comparison_(std::move(comparison)) {
        setHeading("Compared");
    }

protected:
    void paintHeader(QPainter& painter, const QRectF& area) override {
        drawText(painter, area, qs(comparison_->before) + "  →  " + qs(comparison_->after), Face::Body, theme().text);
    }

    double paintBody(QPainter& painter, const QRectF& area) override {
        row_ = {area.left(), area.top() - pitch, area.width(), pitch};
        paintFindings(painter);
        for (const FigureGroup& group : comparison_->groups) {
            if (!group.figures.empty()) paintGroup(painter, group);
        }
        for (const std::string& caveat : comparison_->caveats) paintRemark(painter, caveat, 0, 12);
        return row_.bottom() - area.top();
    }

private:
    static constexpr double pitch = 24;
    static constexpr double columnWidth = 104;

    QRectF nextRow(double gap = 0) { return row_ = row_.translated(0, pitch + gap); }

    void paintRemark(QPainter& painter, const std::string& words, double indent, double gap) {
        const QPointF corner(row_.left() + indent, row_.bottom() + gap);
        const double width = row_.width() - indent;
        const double height = drawParagraph(painter, corner, width, qs(words), Face::Small, theme().muted);
        addHotspot({{corner, QSizeF(width, height)}, qs(words)});
        row_.translate(0, gap + height);
    }

    void paintFindings(QPainter& painter) {
        using Fate = FindingChange::Fate;
        drawText(painter, nextRow(), "Findings", Face::Strong, theme().text);
        if (comparison_->findings.empty())
            drawText(painter, nextRow(), "Neither run has one.", Face::Body, theme().muted);
        for (const FindingChange& change : comparison_->findings) {
            const QRectF row = nextRow();
            const QColor ink = change.fate == Fate::Came   ? theme().fault
                               : change.fate == Fate::Went ? theme().teal
                                                           : theme().muted;
            const QString fate = qs(std::string(change.fateName()));
            const QString words = qs(change.title + (change.place.empty() ? "" : ", at " + change.place));
            drawSeverity(painter, {row.left() + 8, row.center().y()}, change.severity);
            drawText(painter, row.adjusted(24, 0, -textWidth(fate, Face::Strong) - 12, 0), words, Face::Body,
                     theme().text);
            drawText(painter, row, fate, Face::Strong, ink, Qt::AlignRight);
            addHotspot({row, fate + ": " + words});
            if (!change.doubt.empty()) paintRemark(painter, change.doubt, 24, 0);
        }
    }

    void paintGroup(QPainter& painter, const FigureGroup& group) {
        const auto paintCells = [&](const QRectF& row, const QStringList& cells, Face face, const QColor& ink,
                                    const QColor& lastInk) {
            for (int column = 0; column < 3; ++column) {
                drawText(painter, row.adjusted(0, 0, (column - 2) * columnWidth, 0), cells[column], face,
                         column == 2 ? lastInk : ink, Qt::AlignRight);
            }
        };
        drawText(painter, nextRow(12), qs(group.title), Face::Strong, theme().text);
        paintCells(row_, {"before", "after", "change"}, Face::Small, theme().muted, theme().muted);
        painter.fillRect(QRectF(row_.bottomLeft(), QSizeF(row_.width(), 1)), theme().border);
        for (const FigureChange& figure : group.figures) {
            constexpr double noticeable = 1.1;
            const double before = figure.before.value_or(0);
            const double after = figure.after.value_or(0);
            const bool isCost = group.unit != FigureGroup::Unit::Count;
            const QColor ink = isCost && after > before * noticeable   ? theme().fault
                               : isCost && before > after * noticeable ? theme().teal
                                                                       : theme().muted;
            const QStringList cells{qs(group.text(figure.before)), qs(group.text(figure.after)),
                                    qs(FigureGroup::changeText(figure))};
            drawText(painter, nextRow().adjusted(0, 0, -3 * columnWidth, 0), qs(figure.label()), Face::Body,
                     theme().text);
            paintCells(row_, cells, Face::Mono, theme().text, ink);
            addHotspot({row_, qs(figure.label()) + ": from " + cells[0] + " to " + cells[1]});
        }
    }

    std::shared_ptr<const RunComparison> comparison_;
    QRectF row_;
};

}  // namespace

void showComparison(QWidget& window, std::shared_ptr<const RunComparison> comparison) {
    auto* dialog = new QDialog(&window);
    dialog->setWindowTitle("Comparison");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    (new QVBoxLayout(dialog))->addWidget(new ComparisonView(std::move(comparison)));
    dialog->resize(QSize(860, 760).boundedTo(window.size() * 0.92));
    dialog->show();
}

}  // namespace loaderscope::ui
