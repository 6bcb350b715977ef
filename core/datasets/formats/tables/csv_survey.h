#pragma once

#include "core/datasets/formats/tables/csv_cursor.h"

namespace loaderscope::inline datasets {

/// What the cells of one column have held. It keeps views of them.
class ColumnSurvey {
public:
    void add(std::string_view cell, char delimiter);

    DType type() const;
    /// A few words among many numbers are likelier a slip than a kind of value.
    std::optional<std::string_view> strayWord() const;
    /// Whether the first cell is a word above nothing but numbers. Absent if it is missing, or other cells are below.
    std::optional<bool> beginsWithUnit() const;
    bool endsWithTotal() const;

private:
    enum class CellKind : std::uint8_t { Missing, Number, Word };

    std::optional<CellKind> first_;
    std::size_t numbers_ = 0;
    std::size_t words_ = 0;
    std::string_view firstWord_;
    bool hasNullMarks_ = false;
    bool hasFractions_ = false;
    bool hasDecimalPoints_ = false;
    bool hasDecimalCommas_ = false;
    double last_ = 0;
    double sum_ = 0;  ///< These three are of the numbers above the last cell.
    double largest_ = 0;
    std::size_t terms_ = 0;
};

/// One pass over the rows of a file's start, which must outlive it.
class CsvSurvey {
public:
    /// Takes in the rows below the cursor.
    explicit CsvSurvey(CsvCursor above);
    void add(const CsvCursor& row);

    const std::vector<ColumnSurvey>& columns() const { return columns_; }
    std::vector<DType> types() const;
    /// The first row, if it has a word in each column whose other cells are all numbers.
    std::optional<std::string_view> rowOfUnits() const;
    /// The last row, if one of its cells is the sum of its column.
    std::optional<std::string_view> rowOfTotals() const;

private:
    std::vector<ColumnSurvey> columns_;
    std::string_view firstRow_;
    std::string_view lastRow_;
};

}  // namespace loaderscope::inline datasets
