#include "ui/theme/icons.h"

#include <QPixmap>

namespace loaderscope::ui {
namespace {

// Glyphs are laid out on a square of 24 units.

void drawArrowHead(QPainter& painter, double baseX, double tipX) {
    painter.drawPolygon(QPolygonF({{baseX, 6}, {tipX, 12}, {baseX, 18}}));
}

void drawTransportGlyph(QPainter& painter, Glyph glyph) {
    if (glyph == Glyph::First || glyph == Glyph::Back) painter.setTransform(QTransform(-1, 0, 0, 1, 24, 0), true);
    if (glyph == Glyph::Play) {
        painter.drawPolygon(QPolygonF({{7, 4.5}, {19.5, 12}, {7, 19.5}}));
    } else if (glyph == Glyph::Pause) {
        for (const double x : {6.5, 13.5}) painter.drawRect(QRectF(x, 5, 4, 14));
    } else if (glyph == Glyph::Back || glyph == Glyph::Forward) {
        painter.drawRect(QRectF(6, 6, 2.4, 12));
        drawArrowHead(painter, 10.5, 19.5);
    } else {
        drawArrowHead(painter, 4, 11.5);
        drawArrowHead(painter, 11, 18.5);
        painter.drawRect(QRectF(18.2, 6, 2.2, 12));
    }
}

void drawWorkspaceGlyph(QPainter& painter, Glyph glyph) {
    const auto box = [&](double x, double y, double width, double height) {
        painter.drawRoundedRect(QRectF(x, y, width, height), 0.8, 0.8);
    };
    if (glyph == Glyph::Data) {
        for (const double x : {2.5, 13.5}) {
            for (const double y : {2.5, 13.5}) box(x, y, 8, 8);
        }
    } else if (glyph == Glyph::Batches) {
        box(2.5, 3, 19, 4);
        box(2.5, 10, 11, 4);
        box(2.5, 17, 16, 4);
    } else if (glyph == Glyph::Memory) {
        box(2.5, 4.5, 19, 15);
        for (const double x : {8.0, 12.0, 17.0}) painter.drawLine(QPointF(x, 4.5), QPointF(x, 19.5));
    } else {
        box(2.5, 9, 6, 6);
        for (const double y : {2.5, 15.5}) {
            box(15.5, y, 6, 6);
            painter.drawLine(QPointF(8.5, 12), QPointF(15.5, y + 3));
        }
    }
}

/// Three ragged rows of a batch under a lens.
void drawLogo(QPainter& painter, const QColor& colour) {
    painter.drawRoundedRect(QRectF(0, 0, 24, 24), 5.5, 5.5);
    painter.setBrush(Qt::white);
    for (const QRectF& row : {QRectF(4.5, 5, 15, 3), QRectF(4.5, 10.5, 6, 3), QRectF(4.5, 16, 5, 3)})
        painter.drawRoundedRect(row, 1, 1);
    painter.setBrush(colour);
    painter.setPen(QPen(Qt::white, 1.6, Qt::SolidLine, Qt::RoundCap));
    painter.drawEllipse(QPointF(15.3, 14.3), 3.1, 3.1);
    painter.drawLine(QPointF(17.7, 16.7), QPointF(19.8, 18.8));
}

}  // namespace

void drawGlyph(QPainter& painter, const QRectF& square, Glyph glyph, const QColor& colour) {
    if (glyph == Glyph::None) return;
    const bool outlined = glyph >= Glyph::Data && glyph <= Glyph::Ownership;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(square.topLeft());
    painter.scale(square.width() / 24, square.height() / 24);
    painter.setPen(outlined ? QPen(colour, 1.6) : Qt::NoPen);
    painter.setBrush(outlined ? Qt::NoBrush : QBrush(colour));
    if (glyph == Glyph::Logo)
        drawLogo(painter, colour);
    else if (outlined)
        drawWorkspaceGlyph(painter, glyph);
    else
        drawTransportGlyph(painter, glyph);
    painter.restore();
}

QIcon applicationIcon() {
    QPixmap pixmap(128, 128);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    drawGlyph(painter, pixmap.rect(), Glyph::Logo, QColor(0x2f7fe0));
    painter.end();
    return pixmap;
}

}  // namespace loaderscope::ui
