#pragma once

#include "ui/data/sample_list.h"

#include <QAbstractTableModel>

namespace loaderscope::ui {

struct SampleColumn {
    enum class Kind { Thumbnail, Key, Field, Size, Place };

    QString textOf(const SampleSummary& summary) const;
    bool operator==(const SampleColumn&) const = default;

    Kind kind = Kind::Field;
    std::string title;
    int characters = 0;  ///< Its width, before it stretches.
    bool stretches = false;
};

/// A stretch of the listed samples. Cells are empty until the view hands over what it has read.
class SampleTableModel final : public QAbstractTableModel {
public:
    static constexpr std::uint64_t mostRows = 1 << 16;

    using QAbstractTableModel::QAbstractTableModel;

    /// Returns whether the columns have changed.
    bool setDataset(const DatasetView& dataset);
    void setFirstPosition(std::uint64_t first);

    const SampleList& list() const { return list_; }
    const std::vector<SampleColumn>& columns() const { return columns_; }
    std::uint64_t firstPosition() const { return first_; }
    std::uint64_t sampleAt(int row) const { return list_.sampleAt(first_ + row); }
    /// Invalid if the sample is not in the stretch.
    QModelIndex indexOf(std::uint64_t sample) const;
    const SampleSummary* summaryAt(int row) const;

    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : rows_; }
    int columnCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : static_cast<int>(columns_.size());
    }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

    std::map<std::uint64_t, std::shared_ptr<const SampleSummary>> summaries;  ///< By sample.

private:
    SampleList list_;
    std::shared_ptr<const SurveyResult> survey_;
    std::vector<SampleColumn> columns_;
    std::uint64_t first_ = 0;
    int rows_ = 0;
};

}  // namespace loaderscope::ui
