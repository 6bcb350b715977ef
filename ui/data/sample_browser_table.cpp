#include "ui/data/column_scroll.h"
#include "ui/data/sample_browser.h"

#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr double tableRowHeight = 26;
constexpr double tableHeadHeight = 28;
constexpr double columnPadding = 10;

const FieldSummary* summaryOfField(const SampleSummary& sample, const FieldSchema& field) {
    const auto found = std::ranges::find(sample.fields, field.name, &FieldSummary::name);
    return found == sample.fields.end() ? nullptr : &*found;
}

}  // namespace

SampleBrowser::Arrangement SampleBrowser::arrangeTable() {
    using Kind = Column::Kind;
    const Schema& schema = survey().schema;
    const double character = textWidth("0", Face::MonoSmall);
    const auto widthOf = [&](std::size_t characters) {
        return std::ceil(character * static_cast<double>(characters)) + 2 * columnPadding;
    };
    std::vector<Column> fixed{
        {Kind::Index, widthOf(std::max<std::size_t>(6, std::to_string(shownRun()->dataset.index.samples).size() + 1))}};
    if (std::ranges::any_of(schema.fields(), &FieldSchema::planar)) fixed.push_back({Kind::Thumbnail, 40});
    std::vector<Column> moving;
    if (schema.hasKeys()) moving.push_back({Kind::Key, widthOf(20), nullptr, true});
    for (const FieldSchema& field : schema.fields()) {
        const bool longText = !field.numbers && !field.picture && field.totalBytes > 16 * field.samples;
        const bool stretches = longText || !field.single;
        const std::size_t characters = stretches ? 30 : field.numbers && !namesLabel(field.name) ? 12 : 18;
        moving.push_back(
            {Kind::Field, widthOf(std::clamp<std::size_t>(field.name.size() + 1, characters, 36)), &field, stretches});
    }
    moving.push_back({Kind::Size, widthOf(11)});

    const QRectF body = bodyRect().adjusted(0, 0, -ColumnScroll::thickness - 2, 0);
    double spare = body.width();
    for (const Column& column : fixed) spare -= column.width;
    std::int64_t hidden = std::ssize(moving);
    while (hidden > 0 && (hidden == std::ssize(moving) || moving[hidden - 1].width <= spare))
        spare -= moving[--hidden].width;
    if (hidden == 0 && spare >= widthOf(30) && std::ranges::none_of(moving, &Column::stretches))
        moving.push_back({Kind::Place, 0, nullptr, true});
    sideways_->fit(body, hidden, std::ssize(moving) - hidden);
    const auto stretching = static_cast<double>(std::ranges::count(moving, true, &Column::stretches));

    columns_ = std::move(fixed);
    columns_.insert(columns_.end(), moving.begin() + sideways_->value(), moving.end());
    double left = body.left();
    for (Column& column : columns_) {
        if (hidden == 0 && column.stretches) column.width += std::floor(spare / stretching);
        column.left = std::exchange(left, left + column.width);
        column.width = std::min(column.width, body.right() - column.left);
    }
    std::erase_if(columns_, [](const Column& column) { return column.width < 4 * columnPadding; });
    return {1, {body.width(), tableRowHeight}, {body.width(), tableRowHeight}, tableHeadHeight};
}

void SampleBrowser::paintTableHead(QPainter& painter) {
    constexpr std::array titles{"index", "", "key", "", "record size", "stored in"};
    const QRectF head(bodyRect().topLeft(), QSizeF(arrangement_.cell.width(), tableHeadHeight));
    painter.fillRect(head, theme().background);
    if (sideways_->maximum() > 0)
        painter.fillRect(bodyRect().adjusted(0, bodyRect().height() - ColumnScroll::thickness, 0, 0),
                         theme().background);
    addHotspot({head, ""});
    for (const Column& column : columns_) {
        const QRectF box(column.left + columnPadding, head.top(), column.width - columnPadding - 2, head.height());
        const QString title = column.field ? qs(column.field->name) : titles.at(static_cast<std::size_t>(column.kind));
        const double taken = drawText(painter, box, title, Face::Strong, column.field ? theme().text : theme().muted);
        if (!column.field) continue;
        const QString type = qs(column.field->describe());
        drawTextIfItFits(painter, box.adjusted(taken + 6, 0, 0, 0), type, Face::Small, theme().muted);
        addHotspot({box, title + ": " + type});
    }
}

void SampleBrowser::paintTableRow(QPainter& painter, const QRectF& row, std::uint64_t sample,
                                  const SampleSummary* summary) const {
    using Kind = Column::Kind;
    painter.fillRect(row.adjusted(0, 0, 0, -1), theme().panel);
    if (sample == selected_) painter.fillRect(row, withAlpha(theme().accent, 0.14));
    for (const Column& column : columns_) {
        const QRectF box(column.left + columnPadding, row.top(), column.width - 2 * columnPadding + 1, row.height());
        if (column.kind == Kind::Index) {
            drawText(painter, box, QString("#%1").arg(sample), Face::MonoSmall, theme().muted);
        } else if (!summary) {
            return;
        } else if (summary->error) {
            drawSeverity(painter, {box.left() + 7, box.center().y()}, Severity::Error);
            drawText(painter, {QPointF(box.left() + 22, row.top()), row.bottomRight()},
                     qs("Damaged: " + summary->error->cause), Face::Small, theme().fault);
            return;
        } else if (column.kind == Kind::Thumbnail) {
            const Picture& picture = summary->picture;
            if (!picture.empty())
                drawPicture(painter, fitted(QSizeF(picture.width, picture.height), box.adjusted(-8, 2, 8, -3)),
                            picture);
        } else if (column.kind == Kind::Key) {
            drawText(painter, box, qs(summary->origin.key), Face::MonoSmall, theme().muted, Qt::AlignLeft,
                     Qt::ElideLeft);
        } else if (column.kind == Kind::Size) {
            drawText(painter, box, qs(formatBytes(summary->origin.sizeBytes)), Face::MonoSmall, theme().muted);
        } else if (column.kind == Kind::Place) {
            const std::string byte =
                summary->origin.offsetBytes ? ", byte " + formatCount(*summary->origin.offsetBytes) : "";
            drawText(painter, box, qs(std::filesystem::path(summary->origin.file).filename().string() + byte),
                     Face::MonoSmall, theme().muted, Qt::AlignLeft, Qt::ElideLeft);
        } else if (const FieldSummary* field = summaryOfField(*summary, *column.field)) {
            drawText(painter, box, qs(field->value.empty() ? field->type : field->value), Face::MonoSmall,
                     theme().text);
        } else {
            drawText(painter, box, "missing", Face::Small, theme().muted);
        }
    }
}

}  // namespace loaderscope::ui
