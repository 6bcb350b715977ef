#include "app/web/desktop.h"

#include <QMimeData>
#include <QPainter>
#include <QtGui/private/qgenericunixfontdatabase_p.h>
#include <QtGui/private/qguiapplication_p.h>
#include <QtGui/private/qunixeventdispatcher_qpa_p.h>
#include <cmath>
#include <qpa/qplatformbackingstore.h>
#include <qpa/qplatformclipboard.h>
#include <qpa/qplatformcursor.h>
#include <qpa/qplatformintegration.h>
#include <qpa/qplatformintegrationplugin.h>
#include <qpa/qplatformnativeinterface.h>
#include <qpa/qplatformscreen.h>
#include <qpa/qplatformservices.h>
#include <qpa/qplatformwindow.h>
#include <qpa/qwindowsysteminterface.h>

// What Qt asks of a window system, each passed on to the Desktop.
namespace loaderscope::web {
namespace {

class PageCursor final : public QPlatformCursor {
public:
    explicit PageCursor(Desktop& desktop) : desktop_(desktop) {}
    void changeCursor(QCursor* /*cursor*/, QWindow* /*window*/) override { desktop_.onChanged(); }

private:
    Desktop& desktop_;
};

class PageScreen final : public QPlatformScreen {
public:
    explicit PageScreen(Desktop& desktop) : desktop_(desktop), cursor_(desktop) {}

    QRect geometry() const override { return desktop_.area(); }
    int depth() const override { return 32; }
    QImage::Format format() const override { return QImage::Format_RGB32; }
    QDpi logicalDpi() const override { return logicalBaseDpi(); }
    qreal devicePixelRatio() const override { return desktop_.pixelRatio(); }
    QPlatformCursor* cursor() const override { return &cursor_; }

private:
    Desktop& desktop_;
    mutable PageCursor cursor_;
};

class PageWindow final : public QPlatformWindow {
public:
    PageWindow(QWindow* window, Desktop& desktop) : QPlatformWindow(window), desktop_(desktop) {}
    ~PageWindow() override { desktop_.hide(*window()); }

    void initialize() override { setGeometry(initialGeometry(window(), geometry(), 640, 480)); }

    void setGeometry(const QRect& wanted) override {
        QPlatformWindow::setGeometry(desktop_.placeFor(*window(), wanted));
        QWindowSystemInterface::handleGeometryChange(window(), geometry());
        if (isShown_) expose();
    }

    void setVisible(bool isVisible) override {
        isShown_ = isVisible;
        if (isVisible) {
            desktop_.show(*window());
            desktop_.activate(window());
        } else {
            desktop_.hide(*window());
        }
        expose();
    }

    void raise() override {
        if (isShown_) desktop_.show(*window());
    }
    void requestActivateWindow() override { desktop_.activate(window()); }
    QMargins frameMargins() const override { return desktop_.frameOf(*window()); }
    qreal devicePixelRatio() const override { return desktop_.pixelRatio(); }
    void setWindowTitle(const QString& /*title*/) override { desktop_.onChanged(); }
    // Qt's own versions of these print that they are not supported.
    bool setKeyboardGrabEnabled(bool /*grab*/) override { return true; }
    bool setMouseGrabEnabled(bool /*grab*/) override { return true; }
    void propagateSizeHints() override {}
    void setOpacity(qreal /*level*/) override {}
    void setMask(const QRegion& /*region*/) override {}

private:
    void expose() {
        QWindowSystemInterface::handleExposeEvent(window(), isShown_ ? QRect({}, geometry().size()) : QRect());
    }

    Desktop& desktop_;
    bool isShown_ = false;
};

class PageBackingStore final : public QPlatformBackingStore {
public:
    PageBackingStore(QWindow* window, Desktop& desktop) : QPlatformBackingStore(window), desktop_(desktop) {}

    QPaintDevice* paintDevice() override { return image_.get(); }
    QImage toImage() const override { return *image_; }
    void resize(const QSize& size, const QRegion& /*staticContents*/) override { size_ = size; }

    /// The ratio changes with no word from Qt when the page is zoomed, or moved to another screen.
    void beginPaint(const QRegion& region) override {
        const double ratio = desktop_.pixelRatio();
        const QSize pixels(static_cast<int>(std::ceil(size_.width() * ratio)),
                           static_cast<int>(std::ceil(size_.height() * ratio)));
        if (image_->size() != pixels) {
            *image_ = QImage(pixels, window()->format().hasAlpha() ? QImage::Format_ARGB32_Premultiplied
                                                                   : QImage::Format_RGB32);
            image_->fill(Qt::transparent);
        }
        image_->setDevicePixelRatio(ratio);
        if (!image_->hasAlphaChannel()) return;
        QPainter painter(image_.get());
        painter.setCompositionMode(QPainter::CompositionMode_Clear);
        for (const QRect& part : region) painter.fillRect(part, Qt::transparent);
    }

    void flush(QWindow* window, const QRegion& /*region*/, const QPoint& /*offset*/) override {
        desktop_.present(*window, image_);
    }

private:
    Desktop& desktop_;
    QSize size_;
    const std::shared_ptr<QImage> image_ = std::make_shared<QImage>();
};

class PageClipboard final : public QPlatformClipboard {
public:
    explicit PageClipboard(Desktop& desktop) : desktop_(desktop) {
        desktop.setClipboard = [this](const QString& text) { held_.setText(text); };
    }

    QMimeData* mimeData(QClipboard::Mode /*mode*/) override { return &held_; }

    void setMimeData(QMimeData* data, QClipboard::Mode mode) override {
        held_.setText(data ? data->text() : QString());
        if (data && data != &held_) data->deleteLater();
        desktop_.onCopied(held_.text());
        emitChanged(mode);
    }

private:
    Desktop& desktop_;
    QMimeData held_;
};

class PageIntegration final : public QPlatformIntegration {
public:
    PageIntegration() = default;
    PageIntegration(const PageIntegration&) = delete;
    ~PageIntegration() override { QWindowSystemInterface::handleScreenRemoved(screen_); }

    Desktop& desktop() { return desktop_; }

    void initialize() override { QWindowSystemInterface::handleScreenAdded(screen_); }
    bool hasCapability(Capability capability) const override {
        return capability == ThreadedPixmaps || capability == MultipleWindows || capability == WindowManagement ||
               capability == NonFullScreenWindows || capability == WindowActivation;
    }
    QPlatformWindow* createPlatformWindow(QWindow* window) const override { return new PageWindow(window, desktop_); }
    QPlatformBackingStore* createPlatformBackingStore(QWindow* window) const override {
        return new PageBackingStore(window, desktop_);
    }
    QAbstractEventDispatcher* createEventDispatcher() const override { return new QUnixEventDispatcherQPA; }
    QPlatformFontDatabase* fontDatabase() const override { return &fonts_; }
    /// Newer releases of Qt ask these about font hinting, and take it that they are there.
    QPlatformNativeInterface* nativeInterface() const override { return &native_; }
    QPlatformServices* services() const override { return &services_; }
    QPlatformClipboard* clipboard() const override { return &clipboard_; }
    /// A blinking text cursor would be traffic while the window is idle.
    QVariant styleHint(StyleHint hint) const override {
        return hint == CursorFlashTime ? 0 : QPlatformIntegration::styleHint(hint);
    }

private:
    mutable Desktop desktop_;
    mutable QGenericUnixFontDatabase fonts_;
    mutable QPlatformNativeInterface native_;
    mutable QPlatformServices services_;
    mutable PageClipboard clipboard_{desktop_};
    PageScreen* screen_ = new PageScreen(desktop_);  ///< Qt deletes it.
};

}  // namespace

Desktop& Desktop::current() {
    return static_cast<PageIntegration*>(QGuiApplicationPrivate::platformIntegration())->desktop();
}

}  // namespace loaderscope::web

class LoaderscopeWebPlugin final : public QPlatformIntegrationPlugin {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID QPlatformIntegrationFactoryInterface_iid FILE "platform.json")

public:
    QPlatformIntegration* create(const QString& /*key*/, const QStringList& /*parameters*/) override {
        return new loaderscope::web::PageIntegration;
    }
};

#include "platform.moc"

Q_IMPORT_PLUGIN(LoaderscopeWebPlugin)
