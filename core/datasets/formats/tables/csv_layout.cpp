#include "core/datasets/formats/tables/csv_layout.h"

#include "core/datasets/formats/tables/csv_header.h"
#include "core/datasets/formats/tables/csv_survey.h"
#include "core/datasets/formats/tables/protocol/field_list.h"
#include "core/datasets/input_limits.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <map>

namespace loaderscope::inline datasets {
namespace {

constexpr std::size_t mostTitleRows = 20;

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
    for (; rows < mostSurveyedCsvRows && cursor.advance(); ++rows)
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

/// The start of a row, short enough for a message.
std::string excerptOf(std::string_view row) {
    constexpr std::size_t mostBytes = 60;
    row = trimmedText(row.substr(0, row.find_first_of("\r\n")));
    if (row.size() <= mostBytes) return fmt::format("{:?}", row);
    std::size_t end = mostBytes;
    while (end > 0 && (row[end] & 0xC0) == 0x80) --end;
    return fmt::format("{:?}", std::string(row.substr(0, end)) + "…");
}

CsvFit bestFitOf(std::string_view head, bool isWhole, char likelyDelimiter, const OpenOptions& options) {
    // Decimal commas can make commas fit a file of semicolons as well as those do, but hardly the other way round.
    const std::string delimiters = options.delimiter.value_or(likelyDelimiter == '\t' ? "\t;,|" : ";,\t|");
    CsvFit fit{{options.delimiter ? delimiters[0] : likelyDelimiter}};
    for (const char delimiter : delimiters) {
        for (const bool hasSpaces : {delimiter != ' ', false}) {
            const CsvFit candidate = fitOf({head, isWhole, {delimiter, hasSpaces}});
            if (candidate.rows > fit.rows) fit = candidate;
        }
    }
    return fit;
}

std::optional<OpeningNote> noteOnTitles(CsvCursor cursor, std::size_t tableStart) {
    std::vector<std::string> titles;
    while (cursor.advance() && cursor.start() < tableStart) titles.push_back(excerptOf(cursor.text()));
    if (titles.empty()) return std::nullopt;
    return OpeningNote{.message = fmt::format("{} above the table {} left out: {}", formatCount(titles.size(), "line"),
                                              titles.size() == 1 ? "is" : "are", someOf(titles)),
                       .fix = "if the cells are split wrongly, give --delimiter"};
}

OpeningNote noteOnHeader(const CsvCursor& first, bool isHeader, OpenOptions options) {
    options.hasHeader = !isHeader;
    return {.kind = OpeningNote::Kind::Guessed,
            .message = fmt::format("the first row, {}, is taken for {}", excerptOf(first.text()),
                                   isHeader ? "the header" : "a sample"),
            .fix = isHeader ? "if it is a sample, give --header no" : "if it names the columns, give --header yes",
            .alternative = {{isHeader ? "Read the first row as a sample" : "Read the first row as the header",
                             std::move(options)}}};
}

void noteStrayWords(const std::vector<ColumnSurvey>& columns, CsvLayout& layout) {
    constexpr std::size_t mostNotes = 3;
    for (std::size_t column = 0, notes = 0; column < columns.size() && notes < mostNotes; ++column) {
        const std::optional<std::string_view> word = columns[column].strayWord();
        if (!word) continue;
        ++notes;
        layout.notes.push_back(
            {.kind = OpeningNote::Kind::Guessed,
             .message = fmt::format("the column {:?} is mostly numbers, but is read as text for cells such as {}",
                                    layout.names[column], excerptOf(*word)),
             .fix = "if those are missing values, leave them empty or write NA"});
    }
}

OpeningNote noteOnMargin(std::string_view place, std::string_view row, std::string_view kind) {
    return {.kind = OpeningNote::Kind::Guessed,
            .message =
                fmt::format("{}, {}, looks like a row of {}, but is read as a sample", place, excerptOf(row), kind),
            .fix = "if it is none, remove it from the file"};
}

Error unusableCsv(std::string cause, std::string fix) {
    return {.cause = std::move(cause), .fix = std::move(fix), .kind = ErrorKind::Unsupported};
}

}  // namespace

bool isNullMark(std::string_view cell) {
    cell = trimmedText(cell);
    return cell == "NA" || cell == "N/A" || cell == "n/a" || cell == "NaN" || cell == "null";
}

bool isMissingCell(std::string_view cell) {
    return trimmedText(cell).empty() || isNullMark(cell);
}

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

Result<CsvLayout> findCsvLayout(std::string_view head, bool isWhole, char likelyDelimiter, const OpenOptions& options) {
    const CsvFit fit = bestFitOf(head, isWhole, likelyDelimiter, options);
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
    if (options.hasHeader != false) passPaddedTitle(header);
    if (!isCleanText(header.text())) {
        return fail(unusableCsv("the first row is not UTF-8 text", std::string(nameTheEncoding)));
    }

    CsvSurvey survey(header);
    const HeaderGuess guess = options.hasHeader ? HeaderGuess{*options.hasHeader} : guessHeader(header, survey.types());
    if (!guess.isHeader) survey.add(header);
    CsvLayout layout{.dialect = fit.dialect, .types = survey.types()};
    std::ranges::replace(layout.types, DType::None, DType::Int64);
    for (std::size_t column = 0; column < fit.cellCount; ++column) {
        const std::string name(trimmedText(header.row().cells[column].unquoted()));
        layout.names.push_back(guess.isHeader && !name.empty() ? name : fmt::format("column_{}", column + 1));
    }
    makeNamesUnique(layout.names);
    layout.firstSampleOffset = guess.isHeader ? header.end() : header.start();
    if (!options.delimiter && fit.dialect.delimiter != likelyDelimiter) {
        layout.notes.push_back(
            {.kind = OpeningNote::Kind::Guessed,
             .message = fmt::format("the cells are taken to be separated by {:?}", fit.dialect.delimiter),
             .fix = "if they are not, give --delimiter"});
    }
    if (auto titles = noteOnTitles({head, isWhole, fit.dialect}, header.start()))
        layout.notes.push_back(std::move(*titles));
    if (const auto units = guess.isHeader ? survey.rowOfUnits() : std::nullopt)
        layout.notes.push_back(noteOnMargin("the row below the header", *units, "units"));
    else
        noteStrayWords(survey.columns(), layout);
    if (const auto totals = isWhole && guess.isHeader ? survey.rowOfTotals() : std::nullopt)
        layout.notes.push_back(noteOnMargin("the last row", *totals, "totals"));
    if (!guess.isSure) layout.notes.push_back(noteOnHeader(header, guess.isHeader, options));
    return layout;
}

}  // namespace loaderscope::inline datasets
