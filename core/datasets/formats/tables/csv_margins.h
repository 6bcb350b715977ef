#pragma once

#include "core/datasets/formats/tables/csv_cursor.h"

namespace loaderscope::inline datasets {

// Spreadsheets have rows at a table's edges that are no samples. Both functions take a cursor on the header.

/// The first row, if it has a word in each column whose other cells are all numbers.
std::optional<std::string_view> findRowOfUnits(CsvCursor above);

/// The last row, if one of its cells is the sum of its column. The cursor must have the whole file.
std::optional<std::string_view> findRowOfTotals(CsvCursor above);

}  // namespace loaderscope::inline datasets
