#pragma once

#include "ui/data/latest_job.h"
#include "ui/data/sample_pane.h"

namespace loaderscope::ui {

/// A picture or a heat map that can be zoomed until each pixel shows its values.
class PicturePane final : public SamplePane {
public:
    explicit PicturePane(JobPool& pool);

    void present(const ShownField& shown) override;
    QString status() const override;
    QString valueText() const override;

    /// Null until there is a picture.
    const PictureMarks* marks() const { return picture_ ? &picture_->marks : nullptr; }
    /// Screen pixels for each of its own; absent while it fits the pane.
    std::optional<double> zoom() const { return zoom_; }
    void setZoom(std::optional<double> zoom);
    /// About the chosen pixel, or else the centre.
    void zoomBy(double factor);

protected:
    double paintBody(QPainter& painter, const QRectF& area) override;
    bool event(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    bool isHeatMap() const { return shown_.view == FieldView::HeatMap; }
    QRectF stage() const;
    double fittingScale() const;
    /// From its own pixels to the pane's.
    QTransform placement() const;
    void zoomAt(double factor, QPointF fixedPoint);
    void centreOn(QPointF centre);
    std::optional<QPoint> pixelAt(QPointF position) const;
    std::vector<std::int64_t> offsetsAt(QPoint pixel) const;
    QString valuesAt(QPoint pixel) const;
    void paintValues(QPainter& painter, const QRect& pixels) const;
    void paintRamp(QPainter& painter) const;

    ShownField shown_;  ///< What `picture_` is of.
    std::shared_ptr<const Picture> picture_;
    QSize extent_;
    std::optional<double> zoom_;
    QPointF centre_;
    std::optional<QPoint> pointed_;
    std::optional<QPoint> chosen_;
    QPointF pressedAt_;
    QPointF centreAtPress_;
    LatestJob rendering_;
};

}  // namespace loaderscope::ui
