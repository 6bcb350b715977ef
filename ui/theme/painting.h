#pragma once

#include "ui/theme/theme.h"

#include <QPainter>
#include <string_view>
#include <vector>

namespace loaderscope::inline trace {
enum class Severity : std::uint8_t;
}
namespace loaderscope::inline workbench {
struct Picture;
}

/// The marks that every view is drawn from.
namespace loaderscope::ui {

inline constexpr double cardRadius = 8;
inline constexpr int gutter = 12;

QString qs(std::string_view text);
/// Qt guesses whether a tooltip is HTML. This makes sure that it shows exactly `text`.
QString literalToolTip(const QString& text);

double textWidth(const QString& text, Face face);
/// One line, shortened to fit. Returns the width drawn.
double drawText(QPainter& painter, const QRectF& area, const QString& text, Face face, const QColor& colour,
                Qt::Alignment alignment = Qt::AlignLeft, Qt::TextElideMode elide = Qt::ElideRight);
/// Draws the text only if all of it fits.
bool drawTextIfItFits(QPainter& painter, const QRectF& area, const QString& text, Face face, const QColor& colour,
                      Qt::Alignment alignment = Qt::AlignLeft);
/// Both wrap to `width` and return the height; the last of `maxLines` is shortened.
double drawParagraph(QPainter& painter, QPointF topLeft, double width, const QString& text, Face face,
                     const QColor& colour, int maxLines = 40);
double paragraphHeight(double width, const QString& text, Face face, int maxLines = 40);
/// What an empty view says instead.
void drawHint(QPainter& painter, const QRectF& area, const QString& text);

void fillRounded(QPainter& painter, const QRectF& area, const QBrush& brush, double radius);
void strokeRounded(QPainter& painter, const QRectF& area, const QColor& colour, double radius, double width = 1);
void fillHatched(QPainter& painter, const QRectF& area, const QColor& colour);
void drawMeter(QPainter& painter, const QRectF& area, double fraction, const QColor& colour);
void drawCursorLine(QPainter& painter, double x, double top, double bottom);

/// The largest rectangle of the given proportions, centred in `area`.
QRectF fitted(QSizeF proportions, const QRectF& area);
void drawPicture(QPainter& painter, const QRectF& target, const Picture& picture);

QColor colourOf(Severity severity);
/// A disc with a cross for an error, a triangle for a warning, a ring for a note.
void drawSeverity(QPainter& painter, QPointF centre, Severity severity);

struct LegendEntry {
    enum class Swatch { Solid, Hatched, Outline, Line, Dot };
    QString label;
    QColor colour;
    Swatch swatch = Swatch::Solid;
    Qt::PenStyle line = Qt::SolidLine;
};
/// Against one edge, leaving out the last entries if they do not fit. Returns the width drawn.
double drawLegend(QPainter& painter, const QRectF& area, std::vector<LegendEntry> entries,
                  Qt::Alignment edge = Qt::AlignRight);

}  // namespace loaderscope::ui
