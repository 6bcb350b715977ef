#include "ui/data/sample_table_model.h"

#include "ui/theme/painting.h"

namespace loaderscope::ui {
namespace {

std::vector<SampleColumn> columnsFor(const Schema& schema) {
    using Kind = SampleColumn::Kind;
    std::vector<SampleColumn> columns;
    if (std::ranges::any_of(schema.fields(), &FieldSchema::planar)) columns.push_back({Kind::Thumbnail, "", 3});
    if (schema.hasKeys()) columns.push_back({Kind::Key, "key", 20, true});
    for (const FieldSchema& field : schema.fields()) {
        const bool isLongText = !field.numbers && !field.picture && field.totalBytes > 16 * field.samples;
        const bool stretches = isLongText || !field.single;
        const std::size_t least = stretches ? 30 : field.numbers && !namesLabel(field.name) ? 12 : 18;
        const auto characters = static_cast<int>(std::clamp<std::size_t>(field.name.size() + 1, least, 36));
        columns.push_back({Kind::Field, field.name, characters, stretches});
    }
    columns.push_back({Kind::Size, "record size", 11});
    if (std::ranges::none_of(columns, &SampleColumn::stretches))
        columns.push_back({Kind::Place, "stored in", 30, true});
    return columns;
}

}  // namespace

QString SampleColumn::textOf(const SampleSummary& summary) const {
    const SampleOrigin& origin = summary.origin;
    switch (kind) {
    case Kind::Thumbnail: return {};
    case Kind::Key: return qs(origin.key);
    case Kind::Size: return qs(formatBytes(origin.sizeBytes));
    case Kind::Place:
        return qs(std::filesystem::path(origin.file).filename().string() +
                  (origin.offsetBytes ? ", byte " + formatCount(*origin.offsetBytes) : ""));
    case Kind::Field: break;
    }
    const auto field = std::ranges::find(summary.fields, title, &FieldSummary::name);
    return field == summary.fields.end() ? "missing" : qs(field->value.empty() ? field->type : field->value);
}

bool SampleTableModel::setDataset(const DatasetView& dataset) {
    const SampleList list(dataset);
    const auto rows = static_cast<int>(std::min(list.count(), mostRows));
    std::vector<SampleColumn> columns =
        std::exchange(survey_, dataset.survey) == dataset.survey ? columns_ : columnsFor(survey_->schema);
    const bool hasNewColumns = columns != columns_;
    if (hasNewColumns || list.count() < list_.count()) {
        beginResetModel();
        std::tie(list_, columns_, rows_) = std::tuple(list, std::move(columns), rows);
        first_ = std::min(first_, list.count() - rows);
        endResetModel();
    } else if (list_ = list; rows > rows_) {
        beginInsertRows({}, rows_, rows - 1);
        rows_ = rows;
        endInsertRows();
    }
    return hasNewColumns;
}

void SampleTableModel::setFirstPosition(std::uint64_t first) {
    first_ = std::min(first, list_.count() - rows_);
    if (rows_ > 0) Q_EMIT dataChanged(index(0, 0), index(rows_ - 1, columnCount() - 1));
}

QModelIndex SampleTableModel::indexOf(std::uint64_t sample) const {
    const std::uint64_t position = list_.positionOf(sample);
    if (!list_.contains(sample) || position < first_ || position >= first_ + rows_) return {};
    return index(static_cast<int>(position - first_), 0);
}

const SampleSummary* SampleTableModel::summaryAt(int row) const {
    const auto found = summaries.find(sampleAt(row));
    return found == summaries.end() ? nullptr : found->second.get();
}

QVariant SampleTableModel::data(const QModelIndex& index, int role) const {
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole && role != Qt::AccessibleDescriptionRole) return {};
    const SampleSummary* summary = summaryAt(index.row());
    if (role == Qt::DisplayRole) return summary && !summary->error ? columns_[index.column()].textOf(*summary) : "";
    const QString description = describeSample(sampleAt(index.row()), summary);
    return role == Qt::ToolTipRole ? literalToolTip(description) : description;
}

QVariant SampleTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Vertical)
        return role == Qt::DisplayRole && section < rows_ ? QString("#%1").arg(sampleAt(section)) : QVariant();
    const SampleColumn& column = columns_.at(section);
    const FieldSchema* field = column.kind == SampleColumn::Kind::Field ? survey_->schema.find(column.title) : nullptr;
    if (role == Qt::DisplayRole) return qs(column.title);
    if (role == Qt::AccessibleDescriptionRole && field) return qs(field->describe());
    if (role == Qt::ToolTipRole && field) return literalToolTip(qs(column.title + ": " + field->describe()));
    return {};
}

}  // namespace loaderscope::ui
