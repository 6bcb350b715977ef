#include "core/base/units.h"
#include "core/datasets/formats/tables/text_syntax.h"

#include <algorithm>

namespace loaderscope::inline datasets {
namespace {

/// Each line is a sample, a blank one too. Lines end as they do for Python: with LF, CR LF or CR.
class LineSyntax final : public TextSyntax {
public:
    std::size_t headBytes() const override { return 4 * KiB; }
    Result<std::size_t> learn(std::string_view /*head*/, bool /*isWhole*/) override { return 0; }

    TextRow firstRow(std::string_view text, bool isLast) const override {
        const std::size_t end = lengthOfLine(text);
        const std::string_view rest = text.substr(end);
        if (rest.empty() || (rest == "\r" && !isLast)) return {text.size(), false, text.empty()};
        return {end + (rest.starts_with("\r\n") ? 2 : 1), true};
    }

    Result<std::vector<Field>> decode(std::string_view row) const override {
        const std::string_view line = lineOf(row);
        if (isCleanText(line)) return std::vector{stringField("text", line)};
        return fail({.cause = "the line is not UTF-8 text, or holds zero bytes",
                     .fix = std::string(nameTheEncoding),
                     .kind = ErrorKind::Damaged});
    }

    std::vector<StoredRange> framing(std::string_view row) const override {
        return {{RangeRole::Value, "text", 0, lineOf(row).size()}};
    }

private:
    /// The search for one letter is quick. It goes by pieces, since the file may have none of that letter.
    static std::size_t lengthOfLine(std::string_view text) {
        constexpr std::size_t pieceBytes = 512;
        for (std::size_t start = 0; start < text.size(); start += pieceBytes) {
            const std::string_view piece = text.substr(start, pieceBytes);
            if (const std::size_t end = std::min(piece.find('\n'), piece.find('\r')); end != piece.npos)
                return start + end;
        }
        return text.size();
    }

    static std::string_view lineOf(std::string_view row) { return row.substr(0, row.find_last_not_of("\r\n") + 1); }
};

}  // namespace

std::unique_ptr<TextSyntax> makeLineSyntax() {
    return std::make_unique<LineSyntax>();
}

}  // namespace loaderscope::inline datasets
