#include "core/datasets/formats/tables/csv_layout.h"
#include "core/datasets/input_limits.h"

#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

Error damagedCsvRow(std::string cause, std::string fix = "correct or remove this row") {
    return {.cause = std::move(cause), .fix = std::move(fix), .kind = ErrorKind::Damaged};
}

class CsvSyntax final : public TextSyntax {
public:
    CsvSyntax(char likelyDelimiter, OpenOptions options) : options_(std::move(options)), layout_{{likelyDelimiter}} {}

    std::size_t headBytes() const override { return limits::csvTypingBytes; }

    Result<std::size_t> learn(std::string_view head, bool isWhole) override {
        LS_ASSIGN(layout_, findCsvLayout(head, isWhole, layout_.dialect.delimiter, options_));
        return layout_.firstSampleOffset;
    }

    std::vector<std::string> columns() const override { return layout_.names; }
    std::vector<OpeningNote> notes() const override { return layout_.notes; }

    TextRow firstRow(std::string_view text, bool isLast) const override { return split(text, isLast); }

    Result<std::vector<Field>> decode(std::string_view text) const override {
        const CsvRow& row = split(text, true);
        if (row.hasOpenQuote) return fail(damagedCsvRow("a cell's opening quote is not closed"));
        if (row.cellCount != layout_.names.size()) {
            return fail(damagedCsvRow(
                fmt::format("the row has {}, but the table has {}", formatCount(row.cellCount, "cell"),
                            formatCount(layout_.names.size(), "column")),
                row.cellCount < layout_.names.size() ? "add the missing cells, or remove this row"
                                                     : "put quotes around any cell that holds the delimiter"));
        }
        std::vector<Field> fields;
        fields.reserve(row.cellCount);
        for (std::size_t column = 0; column < row.cellCount; ++column) {
            LS_ASSIGN(Field field, decodeCell(row.cells[column], layout_.names[column], layout_.types[column]));
            fields.push_back(std::move(field));
        }
        return fields;
    }

    std::vector<StoredRange> framing(std::string_view text) const override {
        const CsvRow& row = split(text, true);
        std::vector<StoredRange> ranges;
        for (std::size_t column = 0; column < std::min(row.cells.size(), layout_.names.size()); ++column) {
            const std::string_view cell = row.cells[column].text;
            const auto offset = static_cast<std::uint64_t>(cell.data() - text.data());
            if (!cell.empty()) ranges.push_back({RangeRole::Value, layout_.names[column], offset, cell.size()});
        }
        return ranges;
    }

private:
    /// Good until the thread's next call.
    const CsvRow& split(std::string_view text, bool isLast) const {
        thread_local CsvRow row;
        splitCsvRow(text, layout_.dialect, isLast, row);
        return row;
    }

    /// A cell that is further on than typing looked, and does not fit its column, takes the type that it needs.
    Result<Field> decodeCell(const CsvCell& cell, const std::string& name, DType type) const {
        if (type == DType::String ? cell.text.empty() : isMissingCell(cell.text)) return nullField(name);
        if (const auto number =
                type == DType::String ? std::nullopt : parseCsvNumber(cell.text, layout_.dialect.delimiter)) {
            if (type == DType::Int64 && number->dtype == type)
                return numberField(name, {}, std::vector{number->integer});
            return numberField(name, {}, std::vector{number->real});
        }
        if (isCleanText(cell.text)) return stringField(name, cell.unquoted());
        if (cell.text.find('\0') != cell.text.npos)
            return fail(damagedCsvRow(fmt::format("the cell in column {} holds zero bytes", name)));
        return fail(
            damagedCsvRow(fmt::format("the cell in column {} is not UTF-8 text", name), std::string(nameTheEncoding)));
    }

    OpenOptions options_;
    CsvLayout layout_;
};

}  // namespace

std::unique_ptr<TextSyntax> makeCsvSyntax(char likelyDelimiter, const OpenOptions& options) {
    return std::make_unique<CsvSyntax>(likelyDelimiter, options);
}

}  // namespace loaderscope::inline datasets
