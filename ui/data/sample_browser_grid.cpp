#include "ui/data/column_scroll.h"
#include "ui/data/sample_browser.h"

#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr double tileGap = 6;
constexpr double tilePadding = 4;
constexpr double captionHeight = 20;

void paintDamagedTile(QPainter& painter, const QRectF& stage) {
    fillHatched(painter, stage.adjusted(1, 1, -1, -1), withAlpha(theme().fault, 0.3));
    strokeRounded(painter, stage, theme().fault, 4);
    drawText(painter, stage, "damaged", Face::Strong, theme().fault, Qt::AlignHCenter);
}

void paintFieldValues(QPainter& painter, QRectF room, const SampleSummary& summary) {
    constexpr double lineHeight = 16;
    for (std::size_t at = 0; at < summary.fields.size() && room.height() >= lineHeight; ++at) {
        const auto lines = static_cast<std::size_t>(room.height() / lineHeight);
        const FieldSummary& field = summary.fields[at];
        const int share = static_cast<int>(std::max<std::size_t>(1, lines / (summary.fields.size() - at)));
        room.setTop(room.top() + drawParagraph(painter, room.topLeft(), room.width(),
                                               qs(field.name + " " + field.value), Face::MonoSmall, theme().muted,
                                               share));
    }
}

QString labelOf(const SampleSummary& summary) {
    const auto label = std::ranges::find_if(summary.fields, namesLabel, &FieldSummary::name);
    return label == summary.fields.end() ? QString() : qs(label->value).remove('[').remove(']').remove('"');
}

void paintTag(QPainter& painter, const QRectF& picture, const QString& text) {
    const QRectF tag(picture.left() + 3, picture.top() + 3,
                     std::min(textWidth(text, Face::MonoSmall) + 9, picture.width() - 6), 16);
    fillRounded(painter, tag, withAlpha(theme().panel, 0.85), 4);
    drawText(painter, tag.adjusted(4, 0, -4, 0), text, Face::MonoSmall, theme().text);
}

}  // namespace

SampleBrowser::Arrangement SampleBrowser::arrangeGrid() const {
    constexpr std::int64_t tinyPictureSide = 64;
    constexpr std::uint64_t manySamples = 50;
    const std::vector<FieldSchema>& fields = survey().schema.fields();
    const auto pictured = std::ranges::find_if(fields, &FieldSchema::planar);
    const bool tiny = shownRun()->dataset.index.samples >= manySamples && pictured != fields.end() &&
                      !pictured->largest.empty() && std::ranges::max(pictured->largest) <= tinyPictureSide;
    const double wanted = pictured == fields.end() ? 190 : tiny ? 88 : bodyRect().height() < 300 ? 116 : 140;
    const double room = bodyRect().width() - ColumnScroll::thickness + tileGap - 2;
    const double columns = std::max(1.0, std::floor(room / (wanted + tileGap)));
    const double width = std::floor(room / columns) - tileGap;
    const double stageHeight =
        pictured == fields.end() ? 72 : std::round((wanted - 2 * tilePadding) * (tiny ? 1 : 0.72));
    const QSizeF cell(width, tilePadding + stageHeight + captionHeight);
    return {static_cast<std::uint64_t>(columns), cell, cell + QSizeF(tileGap, tileGap)};
}

void SampleBrowser::paintTile(QPainter& painter, const QRectF& cell, std::uint64_t sample,
                              const SampleSummary* summary) const {
    const QRectF stage = cell.adjusted(tilePadding, tilePadding, -tilePadding, -captionHeight);
    const QRectF caption(stage.left() + 2, stage.bottom(), stage.width() - 4, captionHeight - 2);
    fillRounded(painter, cell, theme().panel, cardRadius);
    const double indexWidth = drawText(painter, caption, QString("#%1").arg(sample), Face::MonoSmall, theme().text);
    if (!summary) return painter.fillRect(stage, withAlpha(theme().track, 0.5));

    const Picture& picture = summary->picture;
    if (summary->error) {
        paintDamagedTile(painter, stage);
    } else if (picture.empty()) {
        paintFieldValues(painter, stage.adjusted(2, 2, -2, 0), *summary);
    } else {
        const QRectF target = fitted(QSizeF(picture.width, picture.height), stage);
        drawPicture(painter, target, picture);
        const QString label = labelOf(*summary);
        const FieldSchema* pictured = survey().schema.find(summary->pictureField);
        // Where all pictures have one size, the caption has room for the label.
        if (!label.isEmpty() && pictured && pictured->smallest == pictured->largest) {
            drawText(painter, caption.adjusted(indexWidth + 5, 0, 0, 0), label, Face::MonoSmall, theme().accent,
                     Qt::AlignRight);
            return;
        }
        if (!label.isEmpty())
            paintTag(painter,
                     {QPointF(target.width() < 40 ? stage.left() : target.left(), target.top()), stage.bottomRight()},
                     label);
    }
    const std::string extent =
        picture.empty() ? formatBytes(summary->origin.sizeBytes) : formatExtent(summary->pictureExtent);
    drawTextIfItFits(painter, caption.adjusted(indexWidth + 5, 0, 0, 0), qs(extent), Face::MonoSmall, theme().muted,
                     Qt::AlignRight);
}

}  // namespace loaderscope::ui
