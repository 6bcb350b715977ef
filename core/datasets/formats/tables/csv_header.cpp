#include "core/datasets/formats/tables/csv_header.h"

#include "core/datasets/formats/tables/csv_layout.h"
#include "core/datasets/formats/tables/manifest.h"

#include <algorithm>

namespace loaderscope::inline datasets {
namespace {

/// Whether a row below has a cell that `isLike` the first row's, in that column. A header that is repeated, as in files
/// that were joined, does not count.
bool occursBelow(CsvCursor below, std::size_t column, const auto& isLike) {
    const std::string_view first = trimmedText(below.text());
    const std::size_t cellCount = below.row().cellCount;
    for (std::size_t rows = 0; rows < mostSurveyedCsvRows && below.advanceTo(cellCount); ++rows) {
        if (trimmedText(below.text()) != first && isLike(trimmedText(below.row().cells[column].text))) return true;
    }
    return false;
}

/// A class's name stands in many rows, and a column's name in none.
bool hasClassOfRowBelow(const CsvCursor& first) {
    constexpr std::size_t mostColumns = 32;
    const std::vector<CsvCell>& cells = first.row().cells;
    for (std::size_t column = 0; cells.size() > 1 && column < std::min(cells.size(), mostColumns); ++column) {
        const std::string_view own = trimmedText(cells[column].text);
        int seen = 0;
        if (!own.empty() &&
            occursBelow(first, column, [&](std::string_view cell) { return cell == own && ++seen == 2; }))
            return true;
    }
    return false;
}

bool isWithinRangeBelow(const CsvCursor& first, std::size_t column, double value) {
    const auto occurs = [&](auto compare) {
        return occursBelow(first, column, [&](std::string_view cell) {
            const std::optional<CsvNumber> number = parseCsvNumber(cell, first.delimiter());
            return number && compare(number->real);
        });
    };
    // A count of rows starts one below the rest.
    return occurs([&](double other) { return other <= value + 1; }) &&
           occurs([&](double other) { return other >= value - 1; });
}

/// As pandas names the columns of a table that has no names: 0, 1, 2, perhaps after an empty cell for its index.
bool countsItsColumns(const std::vector<CsvCell>& cells) {
    const std::size_t first = trimmedText(cells.front().text).empty() ? 1 : 0;
    for (std::size_t column = first; column < cells.size(); ++column) {
        if (trimmedText(cells[column].text) != std::to_string(column - first)) return false;
    }
    return true;
}

}  // namespace

HeaderGuess guessHeader(const CsvCursor& first, const std::vector<DType>& types) {
    const std::vector<CsvCell>& cells = first.row().cells;
    CsvCursor second = first;
    if (!second.advanceTo(cells.size())) return {};
    for (std::size_t column = 0; column < cells.size(); ++column) {
        if (isMediaPath(second.row().cells[column].text)) return {!isMediaPath(cells[column].text)};
    }
    std::vector<std::pair<std::size_t, CsvNumber>> numbers;
    bool hasNull = false;
    for (std::size_t column = 0; column < cells.size(); ++column) {
        const std::string_view cell = trimmedText(cells[column].text);
        if (!isNumeric(types[column]) || cell.empty()) continue;
        hasNull |= isNullMark(cell);
        if (isNullMark(cell)) continue;
        const std::optional<CsvNumber> number = parseCsvNumber(cell, first.delimiter());
        if (!number) return {};
        numbers.emplace_back(column, *number);
    }
    if (numbers.empty()) return {!hasNull && !hasClassOfRowBelow(first), false};
    if (countsItsColumns(cells)) return {true, false};
    // Numbers that name columns are whole and rise, as years do, and are unlike the numbers below them.
    const auto falls = [](const auto& left, const auto& right) { return right.second.real <= left.second.real; };
    if (std::ranges::adjacent_find(numbers, falls) != numbers.end()) return {false, false};
    if (numbers.size() == 1 && numbers[0].second.dtype == DType::Float64) return {false, false};
    constexpr std::size_t mostCompared = 8;
    numbers.resize(std::min(numbers.size(), mostCompared));
    const auto isLikeData = [&](const auto& one) { return isWithinRangeBelow(first, one.first, one.second.real); };
    return {!std::ranges::all_of(numbers, isLikeData), false};
}

}  // namespace loaderscope::inline datasets
