#pragma once

#include "core/datasets/formats/tables/csv_cells.h"

namespace loaderscope::inline datasets {

/// Enough to tell the delimiter and the header by.
inline constexpr std::size_t mostSurveyedCsvRows = 2000;

/// Goes through the rows of a file's start that are whole and not blank.
class CsvCursor {
public:
    CsvCursor(std::string_view head, bool isWhole, CsvDialect dialect)
        : head_(head), isWhole_(isWhole), dialect_(dialect) {}

    bool advance() {
        while (end_ < head_.size()) {
            start_ = end_;
            splitCsvRow(head_.substr(start_), dialect_, isWhole_, row_);
            end_ += row_.sizeBytes;
            if (!row_.isBlank && (row_.isEnded || isWhole_)) return true;
        }
        return false;
    }

    bool advanceTo(std::size_t cellCount) {
        while (advance())
            if (row_.cellCount == cellCount && !row_.hasOpenQuote) return true;
        return false;
    }

    const CsvRow& row() const { return row_; }
    std::string_view text() const { return head_.substr(start_, end_ - start_); }
    std::size_t start() const { return start_; }
    std::size_t end() const { return end_; }
    CsvDialect dialect() const { return dialect_; }
    char delimiter() const { return dialect_.delimiter; }

private:
    std::string_view head_;
    bool isWhole_;
    CsvDialect dialect_;
    std::size_t start_ = 0;
    std::size_t end_ = 0;
    CsvRow row_;
};

}  // namespace loaderscope::inline datasets
