#include "app/web/desktop.h"

#include "ui/theme/theme.h"

#include <QApplication>
#include <QPainter>
#include <QScreen>
#include <QWidget>
#include <cmath>
#include <qpa/qplatformwindow.h>
#include <qpa/qwindowsysteminterface.h>

namespace loaderscope::web {
namespace {

using Events = QWindowSystemInterface;

constexpr int titleHeight = 30;

bool isPopup(const QWindow& window) {
    return window.type() == Qt::Popup || window.type() == Qt::ToolTip;
}

QRect placeOf(const QWindow& window) {
    return window.handle()->geometry();
}

QRect titleBarOf(const QWindow& window) {
    return {placeOf(window).topLeft() - QPoint(0, titleHeight), QSize(placeOf(window).width(), titleHeight)};
}

QRect closeButtonOf(const QWindow& window) {
    return titleBarOf(window).adjusted(placeOf(window).width() - titleHeight, 0, 0, 0);
}

}  // namespace

bool Desktop::isFirst(const QWindow& window) const {
    return window.type() == Qt::Window && (layers_.empty() || layers_.front().window == &window);
}

QMargins Desktop::frameOf(const QWindow& window) const {
    return {0, isFirst(window) || isPopup(window) ? 0 : titleHeight, 0, 0};
}

QRect Desktop::placeFor(const QWindow& window, QRect wanted) const {
    if (isFirst(window)) return area();
    if (isPopup(window)) return wanted;
    const QRect room = area() - frameOf(window);
    const QSize size = wanted.size().boundedTo(room.size());
    return {QPoint(std::clamp(wanted.x(), 0, room.width() - size.width()),
                   std::clamp(wanted.y(), room.top(), room.top() + room.height() - size.height())),
            size};
}

void Desktop::show(QWindow& window) {
    const auto layer = std::ranges::find(layers_, &window, &Layer::window);
    if (layer == layers_.end())
        layers_.push_back({&window});
    else if (!isFirst(window))
        std::rotate(layer, layer + 1, layers_.end());
    onChanged();
}

void Desktop::hide(QWindow& window) {
    if (std::erase_if(layers_, [&](const Layer& layer) { return layer.window == &window; }) == 0) return;
    if (hovered_ == &window) hovered_ = nullptr;
    const auto front =
        std::find_if(layers_.rbegin(), layers_.rend(), [](const Layer& layer) { return !isPopup(*layer.window); });
    if (!isPopup(window) && front != layers_.rend()) activate(front->window);
    onChanged();
}

void Desktop::activate(QWindow* window) {
    if (isPopup(*window)) return;
#if QT_VERSION >= QT_VERSION_CHECK(6, 7, 0)
    Events::handleFocusWindowChanged(window, Qt::ActiveWindowFocusReason);
#else
    Events::handleWindowActivated(window, Qt::ActiveWindowFocusReason);
#endif
}

void Desktop::present(QWindow& window, std::shared_ptr<const QImage> content) {
    if (const auto layer = std::ranges::find(layers_, &window, &Layer::window); layer != layers_.end())
        layer->content = std::move(content);
    onChanged();
}

void Desktop::resize(QSize pixels, double pixelRatio) {
    const QSizeF least = layers_.empty() ? QSize(1, 1) : layers_.front().window->minimumSize().expandedTo({320, 200});
    const double fitting = std::min({pixelRatio, pixels.width() / least.width(), pixels.height() / least.height()});
    // Qt draws at no ratio below 1, so the browser then shrinks a larger picture.
    pixels_ = fitting >= 1 ? pixels : (pixels / fitting).boundedTo({4000, 4000});
    pixelRatio_ = std::max(fitting, 1.0);
    size_ = {static_cast<int>(std::ceil(pixels.width() / pixelRatio_)),
             static_cast<int>(std::ceil(pixels.height() / pixelRatio_))};
    Events::handleScreenGeometryChange(QGuiApplication::primaryScreen(), area(), area());
    for (const Layer& layer : std::vector(layers_)) {
#if QT_VERSION >= QT_VERSION_CHECK(6, 6, 0)
        Events::handleWindowDevicePixelRatioChanged(layer.window);
#endif
        layer.window->handle()->setGeometry(placeOf(*layer.window));
    }
    for (QWidget* widget : QApplication::topLevelWidgets()) widget->update();
    onChanged();
}

QWindow* Desktop::windowAt(QPointF place) const {
    const auto found = std::find_if(layers_.rbegin(), layers_.rend(), [&](const Layer& layer) {
        return layer.window->type() != Qt::ToolTip &&
               QRectF(placeOf(*layer.window) + frameOf(*layer.window)).contains(place);
    });
    return found == layers_.rend() ? nullptr : found->window;
}

void Desktop::movePointer(QPointF place, Qt::MouseButtons buttons, Qt::KeyboardModifiers modifiers) {
    const bool hasMoved = std::exchange(pointer_, place / pixelRatio_) != place / pixelRatio_;
    if (QWindow* under = windowAt(pointer_); under && under != hovered_ && (!buttons_ || !hovered_)) {
        if (hovered_) Events::handleLeaveEvent(hovered_);
        hovered_ = under;
        Events::handleEnterEvent(under, pointer_ - placeOf(*under).topLeft(), pointer_);
    }
    if (grip_ && hovered_)
        hovered_->setPosition((pointer_ - *grip_).toPoint());
    else if (hasMoved)
        sendMouse(QEvent::MouseMove, Qt::NoButton, modifiers);
    for (const Qt::MouseButton button : {Qt::LeftButton, Qt::RightButton, Qt::MiddleButton})
        if ((buttons ^ buttons_).testFlag(button)) changeButton(button, modifiers);
}

void Desktop::changeButton(Qt::MouseButton button, Qt::KeyboardModifiers modifiers) {
    buttons_ ^= button;
    if (!buttons_.testFlag(button)) {
        if (!std::exchange(grip_, std::nullopt)) sendMouse(QEvent::MouseButtonRelease, button, modifiers);
        return;
    }
    if (!hovered_) return;
    const QWindow* modal = QGuiApplication::modalWindow();
    if (!modal || modal == hovered_) {
        show(*hovered_);
        activate(hovered_);
    }
    if (frameOf(*hovered_).isNull() || !titleBarOf(*hovered_).contains(pointer_.toPoint()))
        return sendMouse(QEvent::MouseButtonPress, button, modifiers);
    grip_ = pointer_ - placeOf(*hovered_).topLeft();
    if (closeButtonOf(*hovered_).contains(pointer_.toPoint())) Events::handleCloseEvent(hovered_);
}

void Desktop::sendMouse(QEvent::Type type, Qt::MouseButton button, Qt::KeyboardModifiers modifiers) {
    if (hovered_)
        Events::handleMouseEvent(hovered_, pointer_ - placeOf(*hovered_).topLeft(), pointer_, buttons_, button, type,
                                 modifiers);
}

void Desktop::leave() {
    movePointer(pointer_ * pixelRatio_, {}, {});
    if (hovered_) Events::handleLeaveEvent(std::exchange(hovered_, nullptr));
}

void Desktop::turnWheel(QPoint angle, Qt::KeyboardModifiers modifiers) {
    if (hovered_)
        Events::handleWheelEvent(hovered_, pointer_ - placeOf(*hovered_).topLeft(), pointer_, {}, angle, modifiers);
}

void Desktop::pressKey(int key, Qt::KeyboardModifiers modifiers, const QString& text) {
    // With no window named, each goes to the one that has the focus by then.
    for (const QEvent::Type type : {QEvent::KeyPress, QEvent::KeyRelease})
        Events::handleKeyEvent(nullptr, type, key, modifiers, text);
}

void Desktop::paintFrame(QPainter& painter, const QWindow& window) const {
    const QRectF bar = titleBarOf(window);
    const QRectF whole = bar | QRectF(placeOf(window));
    painter.save();
    painter.scale(pixelRatio_, pixelRatio_);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(0, 0, 0, 14));
    for (int reach = 2; reach <= 12; reach += 2)
        painter.drawRoundedRect(whole.adjusted(-reach, 2 - reach, reach, 2 + reach), reach, reach);
    painter.fillRect(whole.adjusted(-1, -1, 1, 1), ui::theme().border);
    painter.fillRect(bar.adjusted(0, 0, 0, -1), ui::theme().panel);
    painter.setPen(QPen(ui::theme().text, 1.4));
    painter.setFont(ui::fontOf(ui::Face::Body));
    painter.drawText(bar.adjusted(12, 0, -titleHeight, 0), Qt::AlignVCenter | Qt::TextSingleLine, window.title());
    const QRectF cross = QRectF(closeButtonOf(window)).adjusted(11, 11, -11, -11);
    painter.drawLine(cross.topLeft(), cross.bottomRight());
    painter.drawLine(cross.topRight(), cross.bottomLeft());
    painter.restore();
}

QImage Desktop::compose() const {
    QImage whole(pixels_, QImage::Format_RGB32);
    whole.fill(ui::theme().panel);
    QPainter painter(&whole);
    for (const auto& [window, content] : layers_) {
        if (!content) continue;
        if (!frameOf(*window).isNull()) paintFrame(painter, *window);
        // Pixel for pixel, so that text stays sharp at any ratio.
        painter.drawImage(QRect(placeOf(*window).topLeft() * pixelRatio_, content->size()), *content);
    }
    return whole;
}

Qt::CursorShape Desktop::cursor() const {
    if (const QCursor* forced = QGuiApplication::overrideCursor()) return forced->shape();
    return hovered_ ? hovered_->cursor().shape() : Qt::ArrowCursor;
}

QString Desktop::title() const {
    return layers_.empty() ? QString() : layers_.front().window->title();
}

}  // namespace loaderscope::web
