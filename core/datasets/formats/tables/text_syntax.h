#pragma once

#include "core/base/result.h"
#include "core/datasets/opening_note.h"
#include "core/datasets/sample.h"

#include <memory>

namespace loaderscope::inline datasets {

struct TextRow {
    std::size_t sizeBytes = 0;  ///< With its line end.
    bool isEnded = false;       ///< Otherwise it takes all of the text.
    bool isBlank = false;
};

/// How one text file is split into rows, and a row into fields. After learn(), any thread may use it.
class TextSyntax {
public:
    virtual ~TextSyntax() = default;

    /// How much of the file learn() wants to see.
    virtual std::size_t headBytes() const = 0;
    /// Returns where the first sample may start. `isWhole` says that the file ends where `head` does.
    virtual Result<std::size_t> learn(std::string_view head, bool isWhole) = 0;

    /// The row at the start of `text`. `isLast` says that the file ends where `text` does.
    virtual TextRow firstRow(std::string_view text, bool isLast) const = 0;
    /// False if a file whose last row is this one, which may be blank, has lost its end.
    virtual bool mayEndWith(std::string_view /*lastRow*/) const { return true; }
    /// The names that all rows have, if the format has such.
    virtual std::vector<std::string> columns() const { return {}; }
    /// What learn() has guessed or passed over. They name no file.
    virtual std::vector<OpeningNote> notes() const { return {}; }

    /// Both take a row, and the blank ones that follow it.
    virtual Result<std::vector<Field>> decode(std::string_view row) const = 0;
    virtual std::vector<StoredRange> framing(std::string_view /*row*/) const { return {}; }
};

std::unique_ptr<TextSyntax> makeJsonLinesSyntax();
std::unique_ptr<TextSyntax> makeJsonArraySyntax();
std::unique_ptr<TextSyntax> makeLineSyntax();
/// `likelyDelimiter` wins where several fit equally well.
std::unique_ptr<TextSyntax> makeCsvSyntax(char likelyDelimiter, const OpenOptions& options = {});

/// `noun` is what errors call the text: "line".
Result<std::vector<Field>> decodeJsonObject(std::string_view text, std::string_view noun);

inline constexpr std::string_view nameTheEncoding =
    "name the file's encoding, as in --encoding windows-1252, or save it as UTF-8";

inline constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

/// Whether the bytes are UTF-8 with no zeros.
bool isCleanText(std::string_view text);

/// Without spaces, tabs and line ends, or the Ctrl-Z that DOS programs end a file with.
inline std::string_view trimmedText(std::string_view text) {
    const auto isSpace = [](char letter) {
        return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n' || letter == '\x1A';
    };
    while (!text.empty() && isSpace(text.front())) text.remove_prefix(1);
    while (!text.empty() && isSpace(text.back())) text.remove_suffix(1);
    return text;
}

}  // namespace loaderscope::inline datasets
