#pragma once

#include "core/datasets/formats/tables/csv_cursor.h"

namespace loaderscope::inline datasets {

struct HeaderGuess {
    bool isHeader = true;
    bool isSure = true;
};

/// Whether the cursor's row names the columns. `types` are those of the rows below it.
HeaderGuess guessHeader(const CsvCursor& first, const std::vector<DType>& types);

}  // namespace loaderscope::inline datasets
