#pragma once

#include "core/datasets/formats/tables/csv_cells.h"

namespace loaderscope::inline datasets {

struct CsvNumber {
    DType dtype = DType::Int64;  ///< Or Float64.
    std::int64_t integer = 0;
    double real = 0;
    char decimalMark = 0;  ///< Zero where it has none.
};

/// In a file of semicolons, a comma is a decimal mark too.
std::optional<CsvNumber> parseCsvNumber(std::string_view cell, char delimiter);

/// Whether the cell is a null, if it stands in a column of numbers.
bool isNullMark(std::string_view cell);
/// Whether it is that, or blank.
bool isMissingCell(std::string_view cell);

struct CsvLayout {
    CsvDialect dialect;
    std::size_t firstSampleOffset = 0;
    std::vector<std::string> names;
    std::vector<DType> types;  ///< Int64, Float64 or String.
    std::vector<OpeningNote> notes;
};

/// Finds the delimiter, the header and the columns' types from a file's start.
Result<CsvLayout> findCsvLayout(std::string_view head, bool isWhole, char likelyDelimiter, const OpenOptions& options);

}  // namespace loaderscope::inline datasets
