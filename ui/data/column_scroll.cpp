#include "ui/data/column_scroll.h"

#include <QKeyEvent>
#include <algorithm>

namespace loaderscope::ui {

ColumnScroll::ColumnScroll(QWidget& canvas) : QScrollBar(Qt::Horizontal, &canvas) {
    setAccessibleName(canvas.accessibleName() + " column scroll bar");
    setRange(0, 0);
    hide();
    connect(this, &QScrollBar::valueChanged, &canvas, qOverload<>(&QWidget::update));
}

void ColumnScroll::fit(const QRectF& body, std::int64_t hidden, std::int64_t shown) {
    setRange(0, static_cast<int>(std::clamp<std::int64_t>(hidden, 0, INT_MAX)));
    setPageStep(static_cast<int>(shown));
    const QRect place = QRectF(body.left(), body.bottom() - thickness, body.width(), thickness).toRect();
    if (place == geometry() && isHidden() == (hidden <= 0)) return;
    const auto move = [this, place] {
        setGeometry(place);
        setVisible(maximum() > 0);
    };
    QMetaObject::invokeMethod(this, move, Qt::QueuedConnection);
}

void ColumnScroll::reveal(std::int64_t column) {
    setValue(static_cast<int>(std::clamp<std::int64_t>(value(), column - std::max(pageStep(), 1) + 1, column)));
}

bool ColumnScroll::takeWheel(QWheelEvent& event) {
    constexpr int turnPerColumn = 60;
    const QPoint turn = event.angleDelta();
    const bool sideways = std::abs(turn.x()) > std::abs(turn.y());
    if (!sideways && !event.modifiers().testFlag(Qt::ShiftModifier)) return false;
    turned_ += sideways ? turn.x() : turn.y();
    setValue(value() - turned_ / turnPerColumn);
    turned_ %= turnPerColumn;
    return true;
}

}  // namespace loaderscope::ui
