#include "core/base/units.h"
#include "core/datasets/formats/tables/json_extents.h"
#include "core/datasets/formats/tables/text_syntax.h"

namespace loaderscope::inline datasets {
namespace {

/// A row is an element with the comma or the bracket after it.
class JsonArraySyntax final : public TextSyntax {
public:
    std::size_t headBytes() const override { return 256 * KiB; }

    Result<std::size_t> learn(std::string_view head, bool /*isWhole*/) override {
        if (trimmedText(head).starts_with('[')) return head.find('[') + 1;
        return fail({.cause = "it does not start a JSON array with [",
                     .fix = "save the samples as an array of objects; if it has one on each line, use --format jsonl",
                     .kind = ErrorKind::Unsupported});
    }

    TextRow firstRow(std::string_view text, bool /*isLast*/) const override {
        const std::size_t end = endOfJsonValue(text, ']');
        const bool isBlank = trimmedText(text.substr(0, end)).empty();
        // What follows the closing bracket is a row of its own, so that it is reported and not passed over.
        const bool isEnded = end != text.npos && (text[end] == ',' || !trimmedText(text.substr(end + 1)).empty());
        return {isEnded ? end + 1 : text.size(), isEnded, isBlank};
    }

    bool mayEndWith(std::string_view lastRow) const override { return endOfJsonValue(lastRow, ']') != lastRow.npos; }

    Result<std::vector<Field>> decode(std::string_view row) const override {
        return decodeJsonObject(row.substr(0, endOfJsonValue(row, ']')), "element");
    }
};

}  // namespace

std::unique_ptr<TextSyntax> makeJsonArraySyntax() {
    return std::make_unique<JsonArraySyntax>();
}

}  // namespace loaderscope::inline datasets
