#include "ui/theme/painting.h"

#include "core/views/naming.h"
#include "core/workbench/dataset/picture.h"
#include "ui/theme/picture_marks.h"
#include "ui/theme/text_shaping.h"

#include <QPaintEngine>
#include <cmath>
#include <map>
#include <numeric>

namespace loaderscope::ui {
namespace {

double lineHeightOf(Face face) {
    return std::round(fontOf(face).pixelSize() * 1.42);
}

QBrush hatchBrush(const QColor& colour, double pixelRatio) {
    static std::map<std::pair<QRgb, double>, QBrush> brushes;
    QBrush& brush = brushes[{colour.rgba(), pixelRatio}];
    if (brush.style() == Qt::NoBrush) {
        const int side = qRound(8 * pixelRatio);
        QImage tile(side, side, QImage::Format_ARGB32_Premultiplied);
        tile.fill(withAlpha(colour, 0.1));
        QPainter painter(&tile);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(QPen(colour, 1.4 * pixelRatio));
        for (const int shift : {-side, 0, side}) painter.drawLine(QPointF(shift, side), QPointF(shift + side, 0));
        painter.end();
        brush = QBrush(tile);
        brush.setTransform(QTransform::fromScale(1 / pixelRatio, 1 / pixelRatio));
    }
    return brush;
}

}  // namespace

QString qs(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

QString literalToolTip(const QString& text) {
    if (text.isEmpty()) return {};
    const QString style = text.size() > 70 ? "pre-wrap" : "pre";
    return "<p style='white-space:" + style + "'>" + text.left(4 * maxLineCharacters).toHtmlEscaped() + "</p>";
}

double textWidth(const QString& text, Face face) {
    return shapedLine(text, face).width;
}

double drawText(QPainter& painter, const QRectF& area, const QString& text, Face face, const QColor& colour,
                Qt::Alignment alignment, Qt::TextElideMode elide) {
    if (text.isEmpty() || area.width() < 4) return 0;
    const ShapedLine line = shapedLine(text, face, area.width(), elide);
    const double slack = area.width() - line.width;
    const double x = area.left() + (alignment & Qt::AlignRight ? slack : alignment & Qt::AlignHCenter ? slack / 2 : 0);
    painter.setPen(colour);
    for (const QGlyphRun& glyphs : line.glyphs) {
        // Rounding the baseline, not the top, keeps lines in different fonts level.
        const double baseline = glyphs.positions().front().y();
        painter.drawGlyphRun({std::round(x), std::round(area.center().y() - line.middle + baseline) - baseline},
                             glyphs);
    }
    return line.width;
}

bool drawTextIfItFits(QPainter& painter, const QRectF& area, const QString& text, Face face, const QColor& colour,
                      Qt::Alignment alignment) {
    const bool fits = area.width() >= 6 && textWidth(text, face) <= area.width();
    if (fits) drawText(painter, area, text, face, colour, alignment);
    return fits;
}

double drawParagraph(QPainter& painter, QPointF topLeft, double width, const QString& text, Face face,
                     const QColor& colour, int maxLines) {
    QRectF line(topLeft, QSizeF(width, lineHeightOf(face)));
    for (const QString& part : wrappedLines(text, face, width, maxLines)) {
        drawText(painter, line, part, face, colour);
        line.translate(0, line.height());
    }
    return line.top() - topLeft.y();
}

double paragraphHeight(double width, const QString& text, Face face, int maxLines) {
    return static_cast<double>(wrappedLines(text, face, width, maxLines).size()) * lineHeightOf(face);
}

void drawHint(QPainter& painter, const QRectF& area, const QString& text) {
    const QStringList lines = wrappedLines(text, Face::Body, std::min(area.width() - 16, 520.0), 8);
    const double height = lineHeightOf(Face::Body);
    QRectF line(area.left(), area.center().y() - height * static_cast<double>(lines.size()) / 2, area.width(), height);
    for (const QString& part : lines) {
        drawText(painter, line, part, Face::Body, theme().muted, Qt::AlignHCenter);
        line.translate(0, height);
    }
}

void fillRounded(QPainter& painter, const QRectF& area, const QBrush& brush, double radius) {
    if (area.width() < 2 * radius || radius <= 0) return painter.fillRect(area, brush);
    painter.setPen(Qt::NoPen);
    painter.setBrush(brush);
    // Antialiasing costs by the row, so of a tall shape only the rows with corners get it.
    const double capHeight = 2 * std::ceil(radius) + 2;
    if (area.height() < 3 * capHeight || !brush.isOpaque() || area != QRectF(area.toRect()))
        return painter.drawRoundedRect(area, radius, radius);
    for (const double top : {area.top(), area.bottom() - capHeight})
        painter.drawRoundedRect(QRectF(area.left(), top, area.width(), capHeight), radius, radius);
    painter.fillRect(area.adjusted(0, capHeight / 2, 0, -capHeight / 2).toRect(), brush);
}

void strokeRounded(QPainter& painter, const QRectF& area, const QColor& colour, double radius, double width) {
    painter.setPen(QPen(colour, width));
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(area.adjusted(width / 2, width / 2, -width / 2, -width / 2), radius, radius);
}

void fillHatched(QPainter& painter, const QRectF& area, const QColor& colour) {
    if (area.width() <= 0 || area.height() <= 0) return;
    // Qt writes no patterned brush to an SVG.
    if (painter.paintEngine()->type() == QPaintEngine::SVG) return painter.fillRect(area, withAlpha(colour, 0.55));
    painter.fillRect(area,
                     area.width() < 3 ? QBrush(colour) : hatchBrush(colour, painter.device()->devicePixelRatio()));
}

void drawMeter(QPainter& painter, const QRectF& area, double fraction, const QColor& colour) {
    fillRounded(painter, area, theme().track, area.height() / 2);
    if (!(fraction > 0)) return;
    const double width = std::clamp(area.width() * fraction, std::min(area.height(), area.width()), area.width());
    fillRounded(painter, {area.topLeft(), QSizeF(width, area.height())}, colour, area.height() / 2);
}

void drawCursorLine(QPainter& painter, double x, double top, double bottom) {
    painter.fillRect(QRectF(std::round(x) - 1, top, 2, bottom - top), theme().text);
}

QRectF fitted(QSizeF proportions, const QRectF& area) {
    QRectF target({}, proportions.scaled(area.size(), Qt::KeepAspectRatio).expandedTo({1, 1}));
    target.moveCenter(area.center());
    return target.toRect();
}

void drawPicture(QPainter& painter, const QRectF& target, const Picture& picture) {
    // Qt scales an opaque format without converting or blending it.
    const bool isOpaque = std::reduce(picture.pixels.begin(), picture.pixels.end(), ~0U, std::bit_and()) >= 0xff000000U;
    const QImage image(reinterpret_cast<const uchar*>(picture.pixels.data()), picture.width, picture.height,
                       isOpaque ? QImage::Format_RGB32 : QImage::Format_ARGB32);
    // Small pictures keep square pixels, so that each one can be seen.
    painter.setRenderHint(QPainter::SmoothPixmapTransform, target.width() < 2.5 * picture.width);
    painter.drawImage(target, image);
    drawMarks(painter, target, picture.marks);
}

QColor colourOf(Severity severity) {
    if (severity == Severity::Error) return theme().fault;
    return severity == Severity::Warning ? theme().warning : theme().accent;
}

void drawSeverity(QPainter& painter, QPointF centre, Severity severity) {
    painter.setPen(severity == Severity::Note ? QPen(colourOf(severity), 2) : Qt::NoPen);
    painter.setBrush(severity == Severity::Note ? Qt::NoBrush : QBrush(colourOf(severity)));
    if (severity == Severity::Warning) {
        painter.drawPolygon(
            QPolygonF({centre + QPointF(0, -6), centre + QPointF(6.5, 5.5), centre + QPointF(-6.5, 5.5)}));
        return;
    }
    const double radius = severity == Severity::Note ? 5 : 6.5;
    painter.drawEllipse(centre, radius, radius);
    if (severity == Severity::Note) return;
    painter.setPen(QPen(theme().panel, 1.6, Qt::SolidLine, Qt::RoundCap));
    for (const double slope : {-2.4, 2.4})
        painter.drawLine(centre + QPointF(-2.4, -slope), centre + QPointF(2.4, slope));
}

double drawLegend(QPainter& painter, const QRectF& area, std::vector<LegendEntry> entries, Qt::Alignment edge) {
    const auto swatchWidth = [](const LegendEntry& entry) {
        return entry.swatch == LegendEntry::Swatch::Line ? 20.0 : 11.0;
    };
    const auto widthOf = [&](const LegendEntry& entry) {
        return 12 + swatchWidth(entry) + 5 + textWidth(entry.label, Face::Small);
    };
    double total = 0;
    for (const LegendEntry& entry : entries) total += widthOf(entry);
    for (; !entries.empty() && total > area.width(); entries.pop_back()) total -= widthOf(entries.back());
    double x = edge == Qt::AlignRight ? area.right() - total : area.left() - 12;
    for (const LegendEntry& entry : entries) {
        const QRectF swatch(std::round(x + 12), std::round(area.center().y() - 5.5), swatchWidth(entry), 11);
        switch (entry.swatch) {
        case LegendEntry::Swatch::Solid: fillRounded(painter, swatch, entry.colour, 2); break;
        case LegendEntry::Swatch::Hatched: fillHatched(painter, swatch, entry.colour); break;
        case LegendEntry::Swatch::Outline: strokeRounded(painter, swatch, entry.colour, 2, 1.5); break;
        case LegendEntry::Swatch::Dot: painter.fillRect(swatch.adjusted(5, 3, -1, -3), entry.colour); break;
        case LegendEntry::Swatch::Line:
            painter.setPen(QPen(entry.colour, 1.8, entry.line));
            painter.drawLine(QPointF(swatch.left(), swatch.center().y()), QPointF(swatch.right(), swatch.center().y()));
            break;
        }
        drawText(painter, {swatch.right() + 5, area.top(), area.width(), area.height()}, entry.label, Face::Small,
                 theme().muted);
        x += widthOf(entry);
    }
    return total;
}

}  // namespace loaderscope::ui
