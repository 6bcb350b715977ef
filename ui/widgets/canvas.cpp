#include "ui/widgets/canvas.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QScrollBar>
#include <QToolTip>
#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr int headerHeight = 40;
constexpr int sidePadding = 16;
constexpr int scrollBarWidth = 10;

}  // namespace

Canvas::Canvas(const QString& name, Backdrop backdrop)
    : backdrop_(backdrop), heading_(backdrop == Backdrop::Card ? name : QString()), header_(new QWidget(this)),
      headerLayout_(new QHBoxLayout(header_)), scrollBar_(new QScrollBar(Qt::Vertical, this)) {
    setAccessibleName(name);
    setMouseTracking(true);
    setFocusPolicy(Qt::TabFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    headerLayout_->setContentsMargins(0, 0, 0, 0);
    headerLayout_->setSpacing(6);
    headerLayout_->addStretch();
    header_->hide();
    scrollBar_->setAccessibleName(name + " scroll bar");
    scrollBar_->hide();
    connect(scrollBar_, &QScrollBar::valueChanged, this,
            [this](int value) { scrollTo(value * pixelsPerScrollStep()); });
}

void Canvas::paintHeader(QPainter&, const QRectF&) {}

void Canvas::addHeaderWidget(QWidget* widget) {
    headerLayout_->addWidget(widget);
    header_->show();
}

void Canvas::setHeading(const QString& heading) {
    heading_ = heading;
    update();
}

QRectF Canvas::bodyRect() const {
    const int top = heading_.isEmpty() ? 0 : backdrop_ == Backdrop::Bare ? 26 : headerHeight;
    if (backdrop_ == Backdrop::Bare) return rect().adjusted(0, top, 0, 0);
    return rect().adjusted(sidePadding, top, -sidePadding, backdrop_ == Backdrop::Card ? -10 : 0);
}

bool Canvas::isShown(const QRectF& area) const {
    const QRectF body = bodyRect();
    return area.bottom() >= body.top() && area.top() <= body.bottom();
}

void Canvas::addHotspot(Hotspot hotspot) {
    hotspots_.push_back(std::move(hotspot));
}

const Hotspot* Canvas::hotspotAt(QPointF position) const {
    if (position.y() < bodyRect().top()) return nullptr;
    const auto found = std::find_if(hotspots_.rbegin(), hotspots_.rend(),
                                    [&](const Hotspot& spot) { return spot.area.contains(position); });
    return found == hotspots_.rend() ? nullptr : &*found;
}

/// A scroll bar counts in ints, and a large dataset is more pixels tall than those hold.
double Canvas::pixelsPerScrollStep() const {
    return std::ceil(std::max(contentHeight_, 1.0) / 1e9);
}

void Canvas::scrollTo(double offset) {
    offset = std::round(std::clamp(offset, 0.0, std::max(0.0, contentHeight_ - bodyRect().height())));
    if (std::exchange(scrollOffset_, offset) != offset) update();
}

void Canvas::scrollToTop() {
    scrollTo(0);
}

void Canvas::scrollIntoView(const QRectF& area) {
    const QRectF body = bodyRect();
    const double shift = std::min(area.top() - body.top(), std::max(0.0, area.bottom() - body.bottom()));
    contentHeight_ = std::max(contentHeight_, scrollOffset_ + area.bottom() - body.top());
    scrollTo(scrollOffset_ + shift);
}

void Canvas::paintFrame(QPainter& painter) {
    if (backdrop_ == Backdrop::Card) {
        // Only the corners show what lies behind.
        const int rows = static_cast<int>(cardRadius) + 1;
        for (const int top : {0, height() - rows}) painter.fillRect(0, top, width(), rows, theme().background);
    } else {
        painter.fillRect(rect(), backdrop_ == Backdrop::Panel ? theme().panel : theme().background);
    }
    painter.setRenderHint(QPainter::Antialiasing);
    if (backdrop_ == Backdrop::Card) fillRounded(painter, rect(), theme().panel, cardRadius);
    if (heading_.isEmpty()) return;
    const QRectF body = bodyRect();
    QRectF header(body.left(), 0, body.width(), body.top() - (backdrop_ == Backdrop::Bare ? 6 : 0));
    if (header_->isVisible()) header.setRight(header.right() - header_->sizeHint().width() - gutter);
    // One letter of a heading says nothing.
    const QString heading = header.width() < 40 ? QString() : heading_.toUpper();
    header.setLeft(header.left() + drawText(painter, header, heading, Face::Heading, theme().muted) + gutter);
    paintHeader(painter, header);
}

void Canvas::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    hotspots_.clear();
    setComplete(true);
    paintFrame(painter);
    const QRectF body = bodyRect();
    painter.setClipRect(QRectF(0, body.top(), width(), body.height()).toRect());
    contentHeight_ = paintBody(painter, body.translated(0, -scrollOffset_));
    if (hasFocus() && focused_ >= 0 && std::cmp_less(focused_, hotspots_.size()))
        strokeRounded(painter, hotspots_[focused_].area, theme().text, 4, 2);
    painter.setClipping(false);
    if (hasFocus() && focusPolicy() == Qt::TabFocus)
        strokeRounded(painter, rect(), withAlpha(theme().accent, 0.7), cardRadius);
    painter.end();

    scrollTo(scrollOffset_);
    const QSignalBlocker blocker(scrollBar_);
    const double step = pixelsPerScrollStep();
    scrollBar_->setRange(0, static_cast<int>(std::max(0.0, contentHeight_ - body.height()) / step));
    scrollBar_->setPageStep(static_cast<int>(body.height() / step));
    scrollBar_->setValue(static_cast<int>(scrollOffset_ / step));
    if (const bool needed = scrollBar_->maximum() > 0; needed == scrollBar_->isHidden()) {
        QMetaObject::invokeMethod(scrollBar_, [this, needed] { scrollBar_->setVisible(needed); }, Qt::QueuedConnection);
    }
}

void Canvas::resizeEvent(QResizeEvent*) {
    const QRect body = bodyRect().toRect();
    header_->setGeometry(body.left(), 0, body.width(), body.top());
    scrollBar_->setGeometry(width() - scrollBarWidth - (backdrop_ == Backdrop::Bare ? 0 : 2), body.top(),
                            scrollBarWidth, body.height());
}

bool Canvas::event(QEvent* event) {
    if (event->type() == QEvent::FocusOut) focused_ = -1;
    if (event->type() != QEvent::ToolTip) return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const Hotspot* spot = hotspotAt(help->pos());
    QToolTip::showText(help->globalPos(), spot ? literalToolTip(spot->name) : QString(), this,
                       spot ? spot->area.toAlignedRect() : QRect());
    return true;
}

void Canvas::wheelEvent(QWheelEvent* event) {
    scrollTo(scrollOffset_ - (event->pixelDelta().isNull() ? event->angleDelta().y() * 0.6 : event->pixelDelta().y()));
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    const Hotspot* spot = hotspotAt(event->position());
    if (event->button() != Qt::LeftButton || !spot || !spot->activate) return;
    const std::function<void()> activate = spot->activate;  // A repaint while it runs replaces the hotspots.
    activate();
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    const Hotspot* spot = hotspotAt(event->position());
    setCursor(spot && spot->activate ? Qt::PointingHandCursor : Qt::ArrowCursor);
    const QString name = spot ? spot->name : QString();
    if (std::exchange(hovered_, name) == name) return;
    endHover();
    if (spot && spot->hover) spot->hover();
}

void Canvas::leaveEvent(QEvent*) {
    hovered_.clear();
    endHover();
}

void Canvas::focusHotspot(int step) {
    int next = std::min(focused_, static_cast<int>(hotspots_.size())) + step;
    while (next >= 0 && std::cmp_less(next, hotspots_.size()) && !hotspots_[next].activate) next += step;
    if (next < 0 || std::cmp_greater_equal(next, hotspots_.size())) return scrollTo(scrollOffset_ + step * 40);
    focused_ = next;
    setAccessibleDescription(hotspots_[next].name);
    scrollIntoView(hotspots_[next].area);
    update();
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
    case Qt::Key_Down: return focusHotspot(1);
    case Qt::Key_Up: return focusHotspot(-1);
    case Qt::Key_PageDown: return scrollTo(scrollOffset_ + bodyRect().height());
    case Qt::Key_PageUp: return scrollTo(scrollOffset_ - bodyRect().height());
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (focused_ >= 0 && std::cmp_less(focused_, hotspots_.size())) {
            if (const std::function<void()> activate = hotspots_[focused_].activate) activate();
        }
        return;
    default: QWidget::keyPressEvent(event);
    }
}

}  // namespace loaderscope::ui
