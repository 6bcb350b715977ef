#pragma once

#include "ui/theme/painting.h"

#include <QWidget>
#include <functional>

class QHBoxLayout;
class QScrollBar;

namespace loaderscope::ui {

/// A painted part of a canvas that can be pointed at, clicked, or reached with Up, Down and Enter.
struct Hotspot {
    QRectF area;
    QString name;  ///< Its tooltip, and what a screen reader says.
    std::function<void()> activate;
    std::function<void()> hover;
};

/// A view that paints samples as they are read.
class PaintsSamples {
public:
    /// Whether the last paint had every sample that it wanted.
    bool complete() const { return complete_; }
    void setComplete(bool complete) { complete_ = complete; }

private:
    bool complete_ = true;
};

/// A view that paints itself: an optional card and heading around a body that scrolls.
class Canvas : public QWidget, public PaintsSamples {
public:
    enum class Backdrop { Bare, Card, Panel };

    /// `name` is the accessible name, and the heading of a card.
    Canvas(const QString& name, Backdrop backdrop);

    /// Those of the last paint.
    const std::vector<Hotspot>& hotspots() const { return hotspots_; }

protected:
    /// `area` is the body, moved up by the scroll offset. Returns the height of the whole content.
    virtual double paintBody(QPainter& painter, const QRectF& area) = 0;
    /// `area` is what the heading and its widgets leave free.
    virtual void paintHeader(QPainter& painter, const QRectF& area);
    /// Called when the pointer leaves a hotspot.
    virtual void endHover() {}

    void addHotspot(Hotspot hotspot);
    void addHeaderWidget(QWidget* widget);
    void setHeading(const QString& heading);
    QRectF bodyRect() const;
    bool isShown(const QRectF& area) const;
    /// Scrolls just enough to show an area of the current paint.
    void scrollIntoView(const QRectF& area);
    void scrollToTop();
    double scrollOffset() const { return scrollOffset_; }
    const Hotspot* hotspotAt(QPointF position) const;

    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void paintFrame(QPainter& painter);
    void scrollTo(double offset);
    void focusHotspot(int step);
    double pixelsPerScrollStep() const;

    Backdrop backdrop_;
    QString heading_;
    QWidget* header_;
    QHBoxLayout* headerLayout_;
    QScrollBar* scrollBar_;
    double scrollOffset_ = 0;
    double contentHeight_ = 0;
    std::vector<Hotspot> hotspots_;
    QString hovered_;
    int focused_ = -1;
};

}  // namespace loaderscope::ui
