#include "ui/data/picture_pane.h"

#include "ui/data/grid_keys.h"
#include "ui/theme/picture_marks.h"

#include <cmath>
#include <fmt/format.h>

namespace loaderscope::ui {
namespace {

constexpr int longestRenderedSide = 4096;
constexpr double deepestZoom = 128;
constexpr double rampWidth = 84;

Picture renderField(const ShownField& shown) {
    const ValueRange& range = shown.details().range;
    if (shown.view == FieldView::HeatMap) return heatMapOf(*shown.numbers(), range, shown.slice, longestRenderedSide);
    if (shown.view == FieldView::Classes) return paletteOf(*shown.numbers(), longestRenderedSide);
    const Plane plane = shown.plane();
    Picture picture = pictureOf(*shown.numbers(), plane, range, shown.channel, longestRenderedSide);
    const SampleContents& contents = *shown.contents;
    if (shown.view != FieldView::Picture || isCalledMask(shown.stored()->name, contents.hints)) return picture;
    annotate(picture, {plane.height, plane.width}, *shown.stored(), contents.facts.sample.fields, contents.hints);
    if (contents.marks) picture.marks = shown.stored()->name == contents.mainField ? *contents.marks : PictureMarks();
    return picture;
}

}  // namespace

PicturePane::PicturePane(JobPool& pool) : SamplePane("Image of the field"), rendering_(*this, pool) {
    setFocusPolicy(Qt::StrongFocus);
}

void PicturePane::present(const ShownField& shown) {
    if (isHidden()) picture_.reset();
    rendering_.run([shown] { return renderField(shown); },
                   [this, shown](const std::shared_ptr<const Picture>& picture) {
                       shown_ = shown;
                       picture_ = picture;
                       const Plane plane =
                           isHeatMap() ? Plane{shown.slice.rows(), shown.slice.columns()} : shown.plane();
                       const QSize extent(static_cast<int>(plane.width), static_cast<int>(plane.height));
                       if (std::exchange(extent_, extent) != extent) {
                           pointed_ = chosen_ = std::nullopt;
                           zoom_.reset();
                       }
                       update();
                       onStatusChanged();
                   });
}

QRectF PicturePane::stage() const {
    return bodyRect().adjusted(0, 0, isHeatMap() ? -rampWidth : 0, 0);
}

double PicturePane::fittingScale() const {
    return std::clamp(std::min(stage().width() / extent_.width(), stage().height() / extent_.height()), 1e-9,
                      deepestZoom);
}

QTransform PicturePane::placement() const {
    const double scale = zoom_.value_or(fittingScale());
    const QPointF centre = zoom_ ? centre_ : QRectF({}, extent_).center();
    const QPointF corner = stage().center() - centre * scale;
    return {scale, 0, 0, scale, std::round(corner.x()), std::round(corner.y())};
}

void PicturePane::centreOn(QPointF centre) {
    const QSizeF reach = (stage().size() / zoom_.value_or(fittingScale())).boundedTo(extent_) / 2;
    centre_ = {std::clamp(centre.x(), reach.width(), extent_.width() - reach.width()),
               std::clamp(centre.y(), reach.height(), extent_.height() - reach.height())};
    update();
}

void PicturePane::setZoom(std::optional<double> zoom) {
    if (!picture_) return;
    const QPointF centre = placement().inverted().map(stage().center());
    zoom_ = zoom;
    centreOn(centre);
    onStatusChanged();
}

void PicturePane::zoomAt(double factor, QPointF fixedPoint) {
    if (!picture_) return;
    const QPointF fixedPixel = placement().inverted().map(fixedPoint);
    const double before = placement().m11();
    const double fitting = fittingScale();
    const double scale = std::clamp(before * factor, std::min(fitting, 1.0), deepestZoom);
    zoom_ = scale == fitting || (scale < fitting && before >= fitting) ? std::nullopt : std::optional(scale);
    centreOn(fixedPixel + (stage().center() - fixedPoint) / scale);
    onStatusChanged();
}

void PicturePane::zoomBy(double factor) {
    if (!picture_) return;
    // Steps land on powers of two, where every pixel is drawn equally large.
    const double scale = placement().m11();
    zoomAt(std::exp2(std::round(std::log2(scale * factor))) / scale,
           chosen_ ? placement().map(QPointF(*chosen_) + QPointF(0.5, 0.5)) : stage().center());
}

std::optional<QPoint> PicturePane::pixelAt(QPointF position) const {
    if (!picture_ || !stage().contains(position)) return std::nullopt;
    const QPointF place = placement().inverted().map(position);
    const bool inside = place.x() >= 0 && place.y() >= 0 && place.x() < extent_.width() && place.y() < extent_.height();
    return inside ? std::optional(QPoint(static_cast<int>(place.x()), static_cast<int>(place.y()))) : std::nullopt;
}

std::vector<std::int64_t> PicturePane::offsetsAt(QPoint pixel) const {
    if (isHeatMap()) return {shown_.slice.offsetOf(pixel.y(), pixel.x())};
    const Plane plane = shown_.plane();
    std::vector<std::int64_t> offsets;
    for (int channel = 0; channel < plane.channels; ++channel) {
        if (shown_.channel.value_or(channel) == channel)
            offsets.push_back(plane.indexOf(pixel.y(), pixel.x(), channel));
    }
    return offsets;
}

QString PicturePane::valuesAt(QPoint pixel) const {
    QStringList values;
    for (const std::int64_t offset : offsetsAt(pixel)) values << shown_.exactValue(offset);
    return values.join(", ");
}

QString PicturePane::status() const {
    if (!picture_) return {};
    const std::optional<QPoint> pixel = pointed_ ? pointed_ : chosen_;
    if (!pixel) return shown_.summary();
    if (isHeatMap()) return qs(shown_.slice.indexOf(pixel->y(), pixel->x())) + " = " + valuesAt(*pixel);
    return QString("Row %1, column %2 = ").arg(pixel->y()).arg(pixel->x()) + valuesAt(*pixel);
}

QString PicturePane::valueText() const {
    const std::optional<QPoint> pixel = chosen_ ? chosen_ : pointed_;
    return picture_ && pixel ? valuesAt(*pixel) : status();
}

double PicturePane::paintBody(QPainter& painter, const QRectF&) {
    if (!picture_) return 0;
    if (isHeatMap()) paintRamp(painter);
    painter.setClipRect(stage());
    const QTransform place = placement();
    const QRect pixels = (place.inverted().mapRect(stage()) & QRectF({}, extent_)).toAlignedRect() & QRect({}, extent_);
    const QRectF target = place.mapRect(QRectF(pixels));
    const QTransform toRendered =
        QTransform::fromScale(1.0 * picture_->width / extent_.width(), 1.0 * picture_->height / extent_.height());
    const QImage image(reinterpret_cast<const uchar*>(picture_->pixels.data()), picture_->width, picture_->height,
                       QImage::Format_ARGB32);
    // What shows through is a transparent pixel, or a value that is not finite.
    fillHatched(painter, target.adjusted(1, 1, -1, -1), isHeatMap() ? theme().fault : withAlpha(theme().muted, 0.4));
    painter.setRenderHint(QPainter::SmoothPixmapTransform, place.m11() < 2 && shown_.view < FieldView::Classes);
    painter.drawImage(target, image, toRendered.mapRect(QRectF(pixels)));
    paintValues(painter, pixels);
    drawMarks(painter, place.mapRect(QRectF({}, extent_)), picture_->marks);
    if (chosen_) {
        const QRectF mark = place.mapRect(QRectF(*chosen_, QSizeF(1, 1))).adjusted(-3, -3, 3, 3);
        strokeRounded(painter, mark, Qt::black, 2, 3);
        strokeRounded(painter, mark.adjusted(1, 1, -1, -1), Qt::white, 2);
    } else if (hasFocus()) {
        strokeRounded(painter, target & stage(), theme().accent, 0, 2);
    }
    return 0;
}

void PicturePane::paintValues(QPainter& painter, const QRect& pixels) const {
    constexpr double lineHeight = 13;
    const Field& array = *shown_.numbers();
    const QTransform place = placement();
    const auto lines = static_cast<double>(offsetsAt({}).size());
    if (place.m11() < std::max(lines * lineHeight + 4, array.dtype == DType::UInt8 ? 26.0 : 44.0)) return;
    for (int y = pixels.top(); y <= pixels.bottom(); ++y) {
        for (int x = pixels.left(); x <= pixels.right(); ++x) {
            const QRectF box = place.mapRect(QRectF(x, y, 1, 1));
            const std::int64_t renderedRow = std::int64_t{y} * picture_->height / extent_.height();
            const QRgb colour =
                picture_->pixels[renderedRow * picture_->width + std::int64_t{x} * picture_->width / extent_.width()];
            const QColor ink = qAlpha(colour) < 128 ? theme().text : inkOn(colour);
            painter.fillRect(QRectF(box.topLeft(), QSizeF(box.width(), 1)), withAlpha(ink, 0.15));
            painter.fillRect(QRectF(box.topLeft(), QSizeF(1, box.height())), withAlpha(ink, 0.15));
            QRectF line(box.left(), box.center().y() - lines * lineHeight / 2, box.width(), lineHeight);
            for (const std::int64_t offset : offsetsAt({x, y})) {
                const double value = elementAsDouble(array.dtype, &array.data[offset * elementBytes(array.dtype)]);
                const QString text =
                    isFloating(array.dtype) ? qs(fmt::format("{:.3g}", value)) : shown_.exactValue(offset);
                drawTextIfItFits(painter, line, text, Face::MonoSmall, ink, Qt::AlignHCenter);
                line.translate(0, lineHeight);
            }
        }
    }
}

void PicturePane::paintRamp(QPainter& painter) const {
    const QRectF ramp(stage().right() + 10, stage().top() + 2, 10, stage().height() - 4);
    QLinearGradient colours(ramp.bottomLeft(), ramp.topLeft());
    for (const double stop : {0.0, 0.25, 0.5, 0.75, 1.0}) colours.setColorAt(stop, QColor(heatColour(stop)));
    fillRounded(painter, ramp, colours, 2);
    const ValueRange& range = shown_.details().range;
    for (const auto& [value, top] :
         {std::pair(range.highest, ramp.top()), std::pair(range.lowest, ramp.bottom() - 14)}) {
        drawText(painter, {ramp.right() + 5, top, rampWidth - 14, 14}, qs(fmt::format("{:.4g}", value)),
                 Face::MonoSmall, theme().muted);
    }
}

bool PicturePane::event(QEvent* event) {
    return claimsNavigationKey(*event) || SamplePane::event(event);
}

void PicturePane::wheelEvent(QWheelEvent* event) {
    zoomAt(std::exp2(event->angleDelta().y() / 240.0), event->position());
}

void PicturePane::mousePressEvent(QMouseEvent* event) {
    pressedAt_ = event->position();
    centreAtPress_ = centre_;
}

void PicturePane::mouseMoveEvent(QMouseEvent* event) {
    if (zoom_ && event->buttons().testFlag(Qt::LeftButton))
        centreOn(centreAtPress_ - (event->position() - pressedAt_) / *zoom_);
    const std::optional<QPoint> pixel = pixelAt(event->position());
    setCursor(pixel ? Qt::CrossCursor : Qt::ArrowCursor);
    if (std::exchange(pointed_, pixel) != pixel) onStatusChanged();
}

void PicturePane::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton || (event->position() - pressedAt_).manhattanLength() > 4) return;
    chosen_ = pixelAt(event->position());
    update();
    onStatusChanged();
}

void PicturePane::leaveEvent(QEvent*) {
    if (std::exchange(pointed_, std::nullopt)) onStatusChanged();
}

void PicturePane::keyPressEvent(QKeyEvent* event) {
    const std::int64_t width = extent_.width();
    const std::int64_t count = width * extent_.height();
    const std::optional<std::int64_t> step = stepForKey(event->key(), width, 16 * width, count);
    if (!picture_ || !step) return event->ignore();
    const QPoint from = chosen_.value_or(pixelAt(stage().center()).value_or(QPoint()));
    const std::int64_t to = std::clamp<std::int64_t>(from.y() * width + from.x() + *step, 0, count - 1);
    chosen_ = QPoint(static_cast<int>(to % width), static_cast<int>(to / width));
    pointed_.reset();
    const QRectF box(*chosen_, QSizeF(1, 1));
    if (!stage().contains(placement().mapRect(box))) centreOn(box.center());
    update();
    onStatusChanged();
}

}  // namespace loaderscope::ui
