#pragma once

#include <QImage>
#include <QPointer>
#include <QWindow>
#include <functional>

namespace loaderscope::web {

/// For QApplication's -platform. Its windows lie on a Desktop, and need no display.
inline constexpr const char* platformName = "loaderscope-web";

/// The browser's page as a screen, with what a window manager does for it. The first window fills it. Others get a
/// title bar, by which they are moved and closed.
class Desktop {
public:
    /// That of the running application, whose platform must be ours.
    static Desktop& current();

    // For the browser's side. Places are in the page's device pixels.

    /// Where the first window would not fit, all is drawn smaller.
    void resize(QSize pixels, double pixelRatio);
    void movePointer(QPointF place, Qt::MouseButtons buttons, Qt::KeyboardModifiers modifiers);
    void leave();
    void turnWheel(QPoint angle, Qt::KeyboardModifiers modifiers);
    void pressKey(int key, Qt::KeyboardModifiers modifiers, const QString& text);
    /// For the next paste.
    std::function<void(const QString&)> setClipboard;

    QImage compose() const;
    Qt::CursorShape cursor() const;
    QString title() const;
    /// Called whenever one of those three may have changed.
    std::function<void()> onChanged = [] {};
    std::function<void(const QString&)> onCopied = [](const QString&) {};

    // For the platform's side. Places are Qt's.

    QRect area() const { return {{}, size_}; }
    double pixelRatio() const { return pixelRatio_; }
    QMargins frameOf(const QWindow& window) const;
    QRect placeFor(const QWindow& window, QRect wanted) const;
    /// Also brings it to the front.
    void show(QWindow& window);
    void hide(QWindow& window);
    void activate(QWindow* window);
    void present(QWindow& window, std::shared_ptr<const QImage> content);

private:
    struct Layer {
        QWindow* window;
        std::shared_ptr<const QImage> content;
    };

    bool isFirst(const QWindow& window) const;
    QWindow* windowAt(QPointF place) const;
    void paintFrame(QPainter& painter, const QWindow& window) const;
    void changeButton(Qt::MouseButton button, Qt::KeyboardModifiers modifiers);
    void sendMouse(QEvent::Type type, Qt::MouseButton button, Qt::KeyboardModifiers modifiers);

    QSize pixels_{1600, 960};
    QSize size_ = pixels_;
    double pixelRatio_ = 1;
    std::vector<Layer> layers_;  ///< From the back.
    QPointF pointer_;
    Qt::MouseButtons buttons_;
    QPointer<QWindow> hovered_;    ///< It stays the same while a button is held.
    std::optional<QPointF> grip_;  ///< While that one is dragged: where in it the pointer is.
};

}  // namespace loaderscope::web
