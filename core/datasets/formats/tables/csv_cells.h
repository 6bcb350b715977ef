#pragma once

#include "core/datasets/formats/tables/text_syntax.h"

namespace loaderscope::inline datasets {

struct CsvDialect {
    char delimiter = ',';
    bool hasSpaces = false;  ///< Whether a space after a delimiter belongs to it.
};

struct CsvCell {
    std::string_view text;  ///< Without the quotes around it, but with those in it still doubled.
    bool isQuoted = false;

    std::string unquoted() const;
};

struct CsvRow : TextRow {
    std::size_t cellCount = 0;
    bool hasOpenQuote = false;
    bool hasSpaces = false;      ///< After every delimiter.
    std::vector<CsvCell> cells;  ///< No more of them than a sample may have fields.
};

/// Fills `row` from the start of `text`, as TextSyntax::firstRow() does. A row of several empty cells is blank.
void splitCsvRow(std::string_view text, CsvDialect dialect, bool isLast, CsvRow& row);

}  // namespace loaderscope::inline datasets
