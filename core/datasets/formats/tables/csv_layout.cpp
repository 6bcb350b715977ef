#include "core/datasets/formats/tables/csv_layout.h"

#include "core/datasets/formats/tables/manifest.h"
#include "core/datasets/formats/tables/protocol/field_list.h"
#include "core/datasets/input_limits.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <map>

namespace loaderscope::inline datasets {
namespace {

/// Enough to tell the delimiter by.
constexpr std::size_t mostSurveyedRows = 2000;
constexpr std::size_t mostTitleRows = 20;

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

struct CsvFit {
    CsvDialect dialect;
    std::size_t cellCount = 1;
    std::size_t rows = 0;
};

/// The number of cells, above one, that most rows have. No rows if the text is better read as one column.
CsvFit fitOf(CsvCursor cursor) {
    struct Tally {
        std::size_t rows = 0;
        std::size_t firstRow = 0;
        bool hasSpaces = false;
    };
    std::map<std::size_t, Tally> tallies;
    std::size_t rows = 0;
    for (; rows < mostSurveyedRows && cursor.advance(); ++rows)
        ++tallies.try_emplace(cursor.row().cellCount, Tally{0, rows, cursor.row().hasSpaces}).first->second.rows;

    CsvFit fit{cursor.dialect()};
    Tally best;
    for (const auto& [cellCount, tally] : tallies) {
        if (cellCount == 1 || tally.rows < best.rows || (tally.rows == best.rows && tally.firstRow > best.firstRow))
            continue;
        best = tally;
        fit.cellCount = cellCount;
    }
    // A column of sentences has a delimiter here and there.
    const bool isScattered = best.firstRow > 0 && (best.rows == 1 || best.rows + best.firstRow < tallies[1].rows);
    if (!isScattered && (best.hasSpaces || !fit.dialect.hasSpaces)) fit.rows = best.rows;
    return fit;
}

std::size_t filledCells(const CsvRow& row) {
    return std::ranges::count_if(row.cells, [](const CsvCell& cell) { return !trimmedText(cell.text).empty(); });
}

/// A spreadsheet pads a title to the width of the table. Moves the cursor from such a row to the header below it.
void passPaddedTitle(CsvCursor& header) {
    const std::size_t cellCount = header.row().cellCount;
    const auto isPadded = [&](const CsvRow& row) {
        return filledCells(row) * 2 <= cellCount && trimmedText(row.cells.back().text).empty();
    };
    CsvCursor below = header;
    for (std::size_t passed = 0; isPadded(below.row()); ++passed)
        if (passed == mostTitleRows || !below.advanceTo(cellCount)) return;
    const auto isNumber = [&](const CsvCell& cell) {
        return parseCsvNumber(cell.text, header.delimiter()).has_value();
    };
    if (std::ranges::none_of(below.row().cells, isNumber)) header = below;
}

std::vector<DType> columnTypes(CsvCursor cursor) {
    const std::size_t cellCount = cursor.row().cellCount;
    std::vector<DType> types(cellCount, DType::None);
    std::string decimalMarks(cellCount, 0);
    while (cursor.advanceTo(cellCount)) {
        if (!isCleanText(cursor.text())) continue;
        for (std::size_t column = 0; column < cellCount; ++column) {
            DType& type = types[column];
            const std::string_view cell = cursor.row().cells[column].text;
            if (type == DType::String || trimmedText(cell).empty()) continue;
            const auto number = parseCsvNumber(cell, cursor.delimiter());
            // Beside 1,5 the cell 1.234 may mean a thousand and more.
            char& mark = decimalMarks[column];
            if (!number || (mark != 0 && number->decimalMark != 0 && mark != number->decimalMark)) {
                type = DType::String;
                continue;
            }
            if (number->decimalMark != 0) mark = number->decimalMark;
            if (type != DType::Float64) type = number->dtype;
        }
    }
    return types;
}

/// Whether the first row is plainly a sample: it has numbers wherever the others do, and not the rising ones that name
/// columns (0, 1, 2, or years); or it names a picture, as the next row does.
bool isSampleRow(const CsvCursor& first, const std::vector<DType>& types) {
    const std::vector<CsvCell>& cells = first.row().cells;
    CsvCursor second = first;
    if (!second.advanceTo(cells.size())) return false;
    std::vector<CsvNumber> numbers;
    for (std::size_t column = 0; column < cells.size(); ++column) {
        if (isPicturePath(cells[column].text) && isPicturePath(second.row().cells[column].text)) return true;
    }
    for (std::size_t column = 0; column < cells.size(); ++column) {
        if (!isNumeric(types[column])) continue;
        const auto number = parseCsvNumber(cells[column].text, first.delimiter());
        if (!number) return false;
        numbers.push_back(*number);
    }
    if (numbers.size() == 1) return numbers[0].dtype == DType::Float64;
    const auto falls = [](const CsvNumber& left, const CsvNumber& right) { return right.real <= left.real; };
    return std::ranges::adjacent_find(numbers, falls) != numbers.end();
}

Error unusableCsv(std::string cause, std::string fix) {
    return {.cause = std::move(cause), .fix = std::move(fix), .kind = ErrorKind::Unsupported};
}

}  // namespace

std::optional<CsvNumber> parseCsvNumber(std::string_view cell, char delimiter) {
    cell = trimmedText(cell);
    if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
    CsvNumber number;
    if (const auto [end, code] = std::from_chars(cell.begin(), cell.end(), number.integer); end == cell.end()) {
        // A longer integer is an identifier, whose digits a float would lose.
        if (code != std::errc{}) return std::nullopt;
        number.real = static_cast<double>(number.integer);
        return number;
    }
    std::string respelled;
    if (const std::size_t mark = cell.find_first_of(delimiter == ';' ? ".," : "."); mark != cell.npos) {
        number.decimalMark = cell[mark];
        if (number.decimalMark == ',') cell = respelled.assign(cell).replace(mark, 1, 1, '.');
    }
    const auto [end, code] = std::from_chars(cell.begin(), cell.end(), number.real);
    if (end != cell.end() || code != std::errc{} || cell.ends_with(')')) return std::nullopt;
    number.dtype = DType::Float64;
    return number;
}

Result<CsvLayout> findCsvLayout(std::string_view head, bool isWhole, char likelyDelimiter) {
    CsvFit fit{{likelyDelimiter}};
    // Decimal commas can make commas fit a file of semicolons as well as those do, but hardly the other way round.
    for (const char delimiter : {likelyDelimiter == '\t' ? '\t' : ';', ';', ',', '\t'}) {
        for (const bool hasSpaces : {true, false}) {
            const CsvFit candidate = fitOf({head, isWhole, {delimiter, hasSpaces}});
            if (candidate.rows > fit.rows) fit = candidate;
        }
    }
    if (fit.cellCount > limits::fieldsPerSample) {
        return fail(unusableCsv(fmt::format("the table has {}, over the limit of {}",
                                            formatCount(fit.cellCount, "column"), formatCount(limits::fieldsPerSample)),
                                "store it as an array, in an npy or Parquet file"));
    }
    CsvCursor header(head, isWhole, fit.dialect);
    if (!header.advanceTo(fit.cellCount)) {
        return fail(unusableCsv(trimmedText(head).empty() ? "the file is empty but for blank lines"
                                                          : "no whole row is found to serve as the header",
                                "look for a quote that is not closed, or write the file again"));
    }
    passPaddedTitle(header);
    if (!isCleanText(header.text())) {
        return fail(unusableCsv("the header is not UTF-8 text",
                                "save the file as UTF-8 (\"CSV UTF-8\" in a spreadsheet), or convert it with iconv"));
    }

    CsvLayout layout{.dialect = fit.dialect, .firstSampleOffset = header.end(), .types = columnTypes(header)};
    const bool hasHeader = !isSampleRow(header, layout.types);
    for (std::size_t column = 0; column < fit.cellCount; ++column) {
        const CsvCell& cell = header.row().cells[column];
        const std::string name(trimmedText(cell.unquoted()));
        layout.names.push_back(hasHeader && !name.empty() ? name : fmt::format("column_{}", column + 1));
        DType& type = layout.types[column];
        if (!hasHeader && type == DType::Int64 && !name.empty()) {
            const auto number = parseCsvNumber(name, header.delimiter());
            type = number ? number->dtype : DType::String;
        }
        if (type == DType::None) type = DType::Int64;
    }
    makeNamesUnique(layout.names);
    if (!hasHeader) layout.firstSampleOffset = header.start();
    return layout;
}

}  // namespace loaderscope::inline datasets
