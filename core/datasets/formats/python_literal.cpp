#include "core/datasets/formats/python_literal.h"

#include "core/base/utf8.h"
#include "core/datasets/input_limits.h"

#include <algorithm>
#include <charconv>

namespace loaderscope::inline datasets {
namespace {

class LiteralParser {
public:
    using Kind = PythonLiteral::Kind;

    LiteralParser(std::string_view text, bool isLatin1) : rest_(text), isLatin1_(isLatin1) {}

    std::optional<PythonLiteral> whole() {
        auto literal = value(0);
        skipSpace();
        return rest_.empty() ? std::move(literal) : std::nullopt;
    }

private:
    void skipSpace() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

    bool accept(std::string_view token) {
        skipSpace();
        if (!rest_.starts_with(token)) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    std::optional<PythonLiteral> value(int depth) {
        if (depth > limits::npyNesting) return std::nullopt;
        if (accept("{")) return container(Kind::Dictionary, "}", depth);
        if (accept("(")) return container(Kind::Sequence, ")", depth);
        if (accept("[")) return container(Kind::Sequence, "]", depth);
        if (accept("True")) return PythonLiteral{.kind = Kind::Boolean, .number = 1};
        if (accept("False")) return PythonLiteral{.kind = Kind::Boolean};
        // Python 2 marked Unicode strings with u, and long integers with L.
        if (accept("'") || accept("u'")) return string('\'');
        if (accept("\"") || accept("u\"")) return string('"');
        PythonLiteral integer{.kind = Kind::Integer};
        const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), integer.number);
        if (error != std::errc{}) return std::nullopt;
        rest_ = {end, rest_.end()};
        accept("L");
        return integer;
    }

    std::optional<PythonLiteral> container(Kind kind, std::string_view close, int depth) {
        PythonLiteral literal{.kind = kind};
        const auto addItem = [&] {
            auto item = value(depth + 1);
            if (item) literal.items.push_back(std::move(*item));
            return item.has_value();
        };
        while (!accept(close)) {
            if (!addItem() || (kind == Kind::Dictionary && !(accept(":") && addItem()))) return std::nullopt;
            if (!accept(",") && !rest_.starts_with(close)) return std::nullopt;
        }
        return literal;
    }

    char take() {
        const char taken = rest_.front();
        rest_.remove_prefix(1);
        return taken;
    }

    std::optional<PythonLiteral> string(char quote) {
        PythonLiteral literal;
        while (!rest_.empty()) {
            const char next = take();
            if (next == quote) return literal;
            if (next == '\\') {
                if (rest_.empty() || !escape(literal.text)) break;
            } else if (isLatin1_) {
                appendUtf8(literal.text, static_cast<unsigned char>(next));
            } else {
                literal.text += next;
            }
        }
        return std::nullopt;
    }

    /// The escapes that repr() writes.
    bool escape(std::string& text) {
        const char letter = take();
        const std::size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
        if (digits == 0) {
            text += letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == 't' ? '\t' : letter;
            return true;
        }
        std::uint32_t code = 0;
        if (rest_.size() < digits ||
            std::from_chars(rest_.data(), rest_.data() + digits, code, 16).ptr != rest_.data() + digits)
            return false;
        rest_.remove_prefix(digits);
        appendUtf8(text, code);
        return true;
    }

    std::string_view rest_;
    bool isLatin1_;
};

}  // namespace

const PythonLiteral* PythonLiteral::find(std::string_view key) const {
    if (kind != Kind::Dictionary) return nullptr;
    for (std::size_t at = 0; at < items.size(); at += 2)
        if (items[at].text == key) return &items[at + 1];
    return nullptr;
}

std::optional<PythonLiteral> parsePythonLiteral(std::string_view text, bool isLatin1) {
    return LiteralParser(text, isLatin1).whole();
}

}  // namespace loaderscope::inline datasets
