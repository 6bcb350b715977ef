#include "ui/data/schema_view.h"

#include <fmt/format.h>

namespace loaderscope::ui {

double SchemaView::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    constexpr double fieldRowHeight = 40;
    const SurveyResult& survey = *run.dataset.survey;
    const Schema& schema = survey.schema;
    if (schema.fields().empty())
        drawHint(painter, area,
                 survey.complete ? "No sample that can be read has a field."
                                 : "Fields appear as the scan reads samples.");
    QRectF row(area.topLeft(), QSizeF(area.width(), fieldRowHeight));
    for (const FieldSchema& field : schema.fields()) {
        // One row beyond each edge lets the arrow keys reach it.
        if (isShown(row.adjusted(0, -fieldRowHeight, 0, fieldRowHeight))) {
            const std::uint64_t missing = schema.samples() - std::min(schema.samples(), field.samples);
            const std::string size = formatBytes(field.totalBytes / field.samples) +
                                     (field.totalBytes % field.samples == 0 ? "" : " on average");
            const std::string presence =
                missing > 0 ? "missing in " + formatCount(missing, "sample") : "in every sample";
            const QRectF upper(row.left(), row.top() + 2, row.width(), 18);
            const QRectF lower = upper.translated(0, 17);
            const double presenceWidth = drawText(painter, upper, qs(presence), Face::Small,
                                                  missing > 0 ? theme().warning : theme().muted, Qt::AlignRight);
            drawText(painter, upper.adjusted(0, 0, -presenceWidth - gutter, 0), qs(field.name), Face::Strong,
                     theme().text, Qt::AlignLeft, Qt::ElideMiddle);
            const double typeWidth = drawText(painter, lower, qs(field.describe()), Face::MonoSmall, theme().muted);
            drawTextIfItFits(painter, lower.adjusted(typeWidth + gutter, 0, 0, 0), qs(size), Face::Small, theme().muted,
                             Qt::AlignRight);
            if (&field != &schema.fields().back())
                painter.fillRect(QRectF(row.left(), row.bottom() - 1, row.width(), 1), theme().raised);
            addHotspot({row, qs(fmt::format("{}: {}, {}, {}", field.name, field.describe(), size, presence)),
                        [this, name = field.name] { onField_(name); }});
        }
        row.translate(0, fieldRowHeight);
    }
    return row.top() - area.top();
}

}  // namespace loaderscope::ui
