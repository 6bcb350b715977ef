#include "ui/theme/picture_marks.h"

#include "ui/theme/painting.h"

#include <span>

namespace loaderscope::ui {

std::optional<BoxFormat>& chosenBoxFormat() {
    static std::optional<BoxFormat> format;
    return format;
}

BoxFormat shownFormatOf(const PictureMarks& marks) {
    return marks.isFormatGuessed ? chosenBoxFormat().value_or(marks.format) : marks.format;
}

void drawMarks(QPainter& painter, const QRectF& target, const PictureMarks& marks) {
    if (marks.boxes.empty() && marks.points.empty()) return;
    const auto placeOf = [&](double x, double y) {
        return target.topLeft() + QPointF(x * target.width(), y * target.height());
    };
    // A dark edge keeps a mark visible on any picture.
    const QColor edge(0, 0, 0, 150);
    painter.save();
    painter.setClipRect(target, Qt::IntersectClip);
    for (const PictureMarks::Box& box : marks.boxes) {
        const auto [left, top, right, bottom] = marks.cornersOf(box, shownFormatOf(marks));
        const QRectF area = QRectF(placeOf(left, top), placeOf(right, bottom)).normalized();
        const QColor colour = QColor::fromHsv(static_cast<int>((qHash(qs(box.label), 0) * 47 + 160) % 360), 170, 255);
        painter.setBrush(Qt::NoBrush);
        for (const QPen& pen : {QPen(edge, 3.5), QPen(colour, 1.5)}) {
            painter.setPen(pen);
            painter.drawRect(area);
        }
        if (box.label.empty() || target.width() < 90) continue;
        const double width = std::min(textWidth(qs(box.label), Face::Small) + 6, target.width());
        const QRectF tag(std::clamp(area.left() - 1, target.left(), target.right() - width),
                         std::max(area.top() - 14, target.top()), width, 14);
        painter.fillRect(tag, colour);
        drawText(painter, tag.adjusted(3, 0, 0, 0), qs(box.label), Face::Small, Qt::black);
    }
    painter.setPen(QPen(edge, 1));
    painter.setBrush(QColor(255, 225, 70));
    const double radius = target.width() < 200 ? 2.2 : 3.5;
    for (const auto& [x, y] : marks.points) painter.drawEllipse(placeOf(x, y), radius, radius);
    painter.restore();
}

QString describeMarks(const PictureMarks& marks) {
    constexpr std::size_t mostListed = 12;
    QString text;
    for (const PictureMarks::Box& box : std::span(marks.boxes).first(std::min(marks.boxes.size(), mostListed))) {
        const auto [left, top, right, bottom] = marks.cornersOf(box, shownFormatOf(marks));
        text += "\nBox " + qs(box.label.empty() ? "" : box.label + " ") +
                QString("from %1, %2 to %3, %4")
                    .arg(left * marks.width, 0, 'f', 0)
                    .arg(top * marks.height, 0, 'f', 0)
                    .arg(right * marks.width, 0, 'f', 0)
                    .arg(bottom * marks.height, 0, 'f', 0);
    }
    if (marks.boxes.size() > mostListed) text += QString("\nand %1 more boxes").arg(marks.boxes.size() - mostListed);
    return text;
}

}  // namespace loaderscope::ui
