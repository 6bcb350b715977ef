#include "core/datasets/formats/tables/csv_margins.h"

#include "core/datasets/formats/tables/csv_layout.h"

#include <algorithm>
#include <cmath>

namespace loaderscope::inline datasets {
namespace {

class ColumnSum {
public:
    void add(std::optional<CsvNumber> cell) {
        sum_ += last_;
        largest_ = std::max(largest_, std::abs(last_));
        terms_ += last_ != 0 ? 1 : 0;
        last_ = cell ? cell->real : 0;
    }

    /// A few small numbers, or those of both signs, may add up to the next by chance.
    bool endsWithTotal() const {
        constexpr std::size_t leastTerms = 3;
        constexpr double rounding = 1e-3;
        return terms_ >= leastTerms && std::abs(sum_) > (1 + 2 * rounding) * largest_ &&
               std::abs(last_ / sum_ - 1) <= rounding;
    }

private:
    double last_ = 0;
    double sum_ = 0;  ///< These three are of the cells above the last.
    double largest_ = 0;
    std::size_t terms_ = 0;
};

}  // namespace

std::optional<std::string_view> findRowOfUnits(CsvCursor above) {
    constexpr std::size_t leastNumbers = 2;
    const std::size_t cellCount = above.row().cellCount;
    if (!above.advanceTo(cellCount)) return std::nullopt;
    std::vector<std::size_t> numbers(cellCount);
    std::vector<bool> hasWords(cellCount);
    CsvCursor below = above;
    for (std::size_t rows = 0; rows < mostSurveyedCsvRows && below.advanceTo(cellCount); ++rows) {
        for (std::size_t column = 0; column < cellCount; ++column) {
            const std::string_view cell = below.row().cells[column].text;
            if (isMissingCell(cell)) continue;
            if (parseCsvNumber(cell, above.delimiter()))
                ++numbers[column];
            else
                hasWords[column] = true;
        }
    }
    bool hasUnit = false;
    for (std::size_t column = 0; column < cellCount; ++column) {
        const std::string_view cell = above.row().cells[column].text;
        if (hasWords[column] || numbers[column] < leastNumbers || isMissingCell(cell)) continue;
        if (parseCsvNumber(cell, above.delimiter())) return std::nullopt;
        hasUnit = true;
    }
    return hasUnit ? std::optional(above.text()) : std::nullopt;
}

std::optional<std::string_view> findRowOfTotals(CsvCursor above) {
    std::vector<ColumnSum> columns(above.row().cellCount);
    std::string_view last;
    while (above.advanceTo(columns.size())) {
        last = above.text();
        for (std::size_t column = 0; column < columns.size(); ++column)
            columns[column].add(parseCsvNumber(above.row().cells[column].text, above.delimiter()));
    }
    return std::ranges::any_of(columns, &ColumnSum::endsWithTotal) ? std::optional(last) : std::nullopt;
}

}  // namespace loaderscope::inline datasets
