#include "core/datasets/formats/tables/csv_survey.h"

#include "core/datasets/formats/tables/csv_layout.h"

#include <algorithm>
#include <cmath>

namespace loaderscope::inline datasets {

void ColumnSurvey::add(std::string_view cell, char delimiter) {
    sum_ += last_;
    largest_ = std::max(largest_, std::abs(last_));
    terms_ += std::exchange(last_, 0) != 0 ? 1 : 0;

    CellKind kind = CellKind::Missing;
    if (isMissingCell(cell)) {
        hasNullMarks_ |= isNullMark(cell);
    } else if (const auto number = parseCsvNumber(cell, delimiter)) {
        kind = CellKind::Number;
        ++numbers_;
        last_ = number->real;
        hasFractions_ |= number->dtype == DType::Float64;
        hasDecimalPoints_ |= number->decimalMark == '.';
        hasDecimalCommas_ |= number->decimalMark == ',';
    } else {
        kind = CellKind::Word;
        if (words_++ == 0) firstWord_ = cell;
    }
    first_ = first_.value_or(kind);
}

DType ColumnSurvey::type() const {
    // Beside 1,5 the cell 1.234 may mean a thousand and more.
    if (words_ > 0 || (hasDecimalPoints_ && hasDecimalCommas_)) return DType::String;
    // With no number beside it, NA may well be North America.
    if (numbers_ == 0) return hasNullMarks_ ? DType::String : DType::None;
    return hasFractions_ ? DType::Float64 : DType::Int64;
}

std::optional<std::string_view> ColumnSurvey::strayWord() const {
    constexpr std::size_t leastNumbersPerWord = 10;
    return words_ > 0 && numbers_ >= leastNumbersPerWord * words_ ? std::optional(firstWord_) : std::nullopt;
}

std::optional<bool> ColumnSurvey::beginsWithUnit() const {
    constexpr std::size_t leastNumbersBelow = 2;
    if (first_ == CellKind::Word && words_ == 1 && numbers_ >= leastNumbersBelow) return true;
    if (first_ == CellKind::Number && words_ == 0 && numbers_ > leastNumbersBelow) return false;
    return std::nullopt;
}

bool ColumnSurvey::endsWithTotal() const {
    // A few small numbers, or those of both signs, may add up to the next by chance.
    constexpr std::size_t leastTerms = 3;
    constexpr double rounding = 1e-3;
    return terms_ >= leastTerms && std::abs(sum_) > (1 + 2 * rounding) * largest_ &&
           std::abs(last_ / sum_ - 1) <= rounding;
}

CsvSurvey::CsvSurvey(CsvCursor above) : columns_(above.row().cellCount) {
    while (above.advanceTo(columns_.size())) add(above);
}

void CsvSurvey::add(const CsvCursor& row) {
    if (!isCleanText(row.text())) return;
    lastRow_ = row.text();
    if (firstRow_.empty()) firstRow_ = lastRow_;
    for (std::size_t column = 0; column < columns_.size(); ++column)
        columns_[column].add(row.row().cells[column].text, row.delimiter());
}

std::vector<DType> CsvSurvey::types() const {
    std::vector<DType> types(columns_.size());
    std::ranges::transform(columns_, types.begin(), &ColumnSurvey::type);
    return types;
}

std::optional<std::string_view> CsvSurvey::rowOfUnits() const {
    const auto anySays = [&](bool answer) {
        return std::ranges::find(columns_, std::optional(answer), &ColumnSurvey::beginsWithUnit) != columns_.end();
    };
    return anySays(true) && !anySays(false) ? std::optional(firstRow_) : std::nullopt;
}

std::optional<std::string_view> CsvSurvey::rowOfTotals() const {
    return std::ranges::any_of(columns_, &ColumnSurvey::endsWithTotal) ? std::optional(lastRow_) : std::nullopt;
}

}  // namespace loaderscope::inline datasets
