#include "core/datasets/formats/tables/csv_cells.h"

#include "core/datasets/input_limits.h"

namespace loaderscope::inline datasets {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool endsCell(char letter, char delimiter) {
    return letter == delimiter || letter == '\n' || letter == '\r';
}

std::size_t closingQuote(std::string_view text, std::size_t opening) {
    std::size_t quote = text.find('"', opening + 1);
    while (quote != nowhere && quote + 1 < text.size() && text[quote + 1] == '"') quote = text.find('"', quote + 2);
    return quote;
}

/// Reads the cell at `at`, and moves that to the delimiter or line end after it, or to the end of the text.
CsvCell takeCell(std::string_view text, std::size_t& at, char delimiter, bool isLast, bool& hasOpenQuote) {
    const std::size_t start = at;
    if (at < text.size() && text[at] == '"') {
        // Tab-separated files are often written with no quoting, so there a lone quote is text.
        const bool allowsLoneQuote = delimiter == '\t';
        const std::size_t closing = closingQuote(text, start);
        if (closing == nowhere) {
            if (!allowsLoneQuote || !isLast || !endsCell(text.back(), '\n')) {
                hasOpenQuote = true;
                at = text.size();
                return {text.substr(start + 1), true};
            }
        } else {
            const std::string_view inside = text.substr(start + 1, closing - start - 1);
            const std::size_t after =
                delimiter == ' ' ? closing + 1 : std::min(text.find_first_not_of(' ', closing + 1), text.size());
            if (after == text.size() || endsCell(text[after], delimiter)) {
                at = after;
                return {inside, true};
            }
            // That quote closes nothing. If it is on a later line, the rows up to it must not be swallowed.
            hasOpenQuote |= !allowsLoneQuote && inside.find_first_of("\r\n") != nowhere;
        }
    }
    while (at < text.size() && !endsCell(text[at], delimiter)) ++at;
    return {text.substr(start, at - start)};
}

}  // namespace

std::string CsvCell::unquoted() const {
    if (!isQuoted) return std::string(text);
    std::string plain;
    plain.reserve(text.size());
    for (std::size_t at = 0; at < text.size(); at += text[at] == '"' ? 2 : 1) plain += text[at];
    return plain;
}

void splitCsvRow(std::string_view text, CsvDialect dialect, bool isLast, CsvRow& row) {
    row.cells.clear();
    row.cellCount = 0;
    row.hasOpenQuote = false;
    row.isBlank = true;
    row.hasSpaces = true;
    std::size_t at = 0;
    for (;; ++at) {
        const CsvCell cell = takeCell(text, at, dialect.delimiter, isLast, row.hasOpenQuote);
        if (++row.cellCount <= limits::fieldsPerSample) row.cells.push_back(cell);
        row.isBlank = row.isBlank && trimmedText(cell.text).empty();
        if (at == text.size() || text[at] != dialect.delimiter) break;
        const bool hasSpace = at + 1 < text.size() && text[at + 1] == ' ';
        row.hasSpaces &= hasSpace;
        if (hasSpace && dialect.hasSpaces) ++at;
    }
    // Writers put "" for the null of a table with one column.
    if (row.hasOpenQuote || (row.cellCount == 1 && row.cells[0].isQuoted)) row.isBlank = false;
    row.isEnded = at < text.size();
    row.sizeBytes = row.isEnded ? at + (text.substr(at).starts_with("\r\n") ? 2 : 1) : at;
}

}  // namespace loaderscope::inline datasets
