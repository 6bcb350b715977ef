#include "ui/widgets/chip.h"

#include "ui/theme/painting.h"

#include <QAction>
#include <QKeyEvent>
#include <QMenu>

namespace loaderscope::ui {

void bindToAction(QAbstractButton& button, QAction& action) {
    const auto follow = [&button, &action] {
        const QString key = action.shortcut().toString(QKeySequence::NativeText);
        button.setEnabled(action.isEnabled());
        button.setAccessibleName(action.iconText());
        button.setToolTip(key.isEmpty() ? action.iconText() : action.iconText() + "  (" + key + ")");
        button.update();
    };
    follow();
    button.setFocusPolicy(Qt::TabFocus);
    button.setAttribute(Qt::WA_Hover);
    QObject::connect(&action, &QAction::changed, &button, follow);
    QObject::connect(&button, &QAbstractButton::clicked, &action, &QAction::trigger);
}

Chip::Chip(const QString& name, std::function<void()> onClick) : label_(name) {
    setAccessibleName(name);
    setFocusPolicy(Qt::TabFocus);
    setAttribute(Qt::WA_Hover);
    setCursor(Qt::PointingHandCursor);
    setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    if (onClick) connect(this, &QAbstractButton::clicked, this, std::move(onClick));
}

Chip::Chip(QAction& action, Glyph glyph) : Chip(action.iconText()) {
    glyph_ = glyph;
    bindToAction(*this, action);
}

void Chip::setLabel(const QString& label) {
    if (std::exchange(label_, label) == label) return;
    setAccessibleDescription(label);
    updateGeometry();
    update();
}

void Chip::setGlyph(Glyph glyph) {
    if (std::exchange(glyph_, glyph) != glyph) update();
}

void Chip::setProminent(bool prominent) {
    if (std::exchange(prominent_, prominent) != prominent) update();
}

void Chip::setActive(bool active) {
    if (std::exchange(active_, active) != active) update();
}

void Chip::setMenu(QMenu* menu) {
    menu_ = menu;
    connect(this, &QAbstractButton::clicked, menu, [this] { menu_->popup(mapToGlobal(QPoint(0, height() + 4))); });
}

QSize Chip::sizeHint() const {
    if (glyph_ != Glyph::None) return {34, 30};
    return {qRound(textWidth(label_, Face::Small)) + (menu_ ? 36 : 26), 26};
}

void Chip::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const double radius = glyph_ == Glyph::None ? std::min(height() / 2.0, 13.0) : 6;
    const bool filled = prominent_ && isEnabled();
    QColor fill = filled ? theme().accent : active_ ? withAlpha(theme().accent, 0.18) : theme().raised;
    if (underMouse() && isEnabled()) fill = theme().dark ? fill.lighter(125) : fill.darker(106);
    fillRounded(painter, rect(), fill, radius);
    if (hasFocus()) strokeRounded(painter, rect(), theme().text, radius, 1.5);

    QColor ink = filled ? theme().onAccent : active_ ? theme().accent : theme().text;
    if (!isEnabled()) ink = withAlpha(theme().muted, glyph_ == Glyph::None ? 1 : 0.45);
    if (glyph_ != Glyph::None)
        return drawGlyph(painter, fitted({1, 1}, QRectF(rect()).adjusted(0, 4, 0, -4)), glyph_, ink);
    const bool arrow = menu_ && isEnabled();
    drawText(painter, QRectF(rect()).adjusted(6, 0, arrow ? -16 : -6, 0), label_,
             height() > 30 ? Face::Strong : Face::Small, ink, Qt::AlignHCenter);
    if (!arrow) return;
    const QPointF tip(width() - 14, height() / 2.0 + 2);
    painter.setPen(QPen(withAlpha(ink, 0.6), 1.3));
    painter.drawPolyline(QPolygonF({tip + QPointF(-3, -3), tip, tip + QPointF(3, -3)}));
}

void Chip::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) return click();
    QAbstractButton::keyPressEvent(event);
}

}  // namespace loaderscope::ui
