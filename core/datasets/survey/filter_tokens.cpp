#include "core/datasets/survey/filter_tokens.h"

#include "core/datasets/field_summary.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

bool isDecimalDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

char lowerCaseOf(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

bool startsWord(char letter) {
    return (lowerCaseOf(letter) >= 'a' && lowerCaseOf(letter) <= 'z') || letter == '_' || (letter & 0x80) != 0;
}

std::size_t wordBytes(std::string_view rest) {
    if (rest.empty() || !startsWord(rest.front())) return 0;
    const auto continues = [](char letter) {
        return startsWord(letter) || isDecimalDigit(letter) || letter == '.' || letter == '/' || letter == '-';
    };
    return std::ranges::find_if_not(rest, continues) - rest.begin();
}

std::size_t numberBytes(std::string_view rest) {
    const auto digitAt = [&](std::size_t at) { return at < rest.size() && isDecimalDigit(rest[at]); };
    std::size_t end = rest.starts_with('-') ? 1 : 0;
    if (!digitAt(end) && !(digitAt(end + 1) && rest[end] == '.')) return 0;
    while (end < rest.size() && (digitAt(end) || rest[end] == '.' || rest[end] == '_')) ++end;
    if (end + 1 < rest.size() && lowerCaseOf(rest[end]) == 'e') {
        std::size_t exponent = end + (rest[end + 1] == '-' || rest[end + 1] == '+' ? 2 : 1);
        while (digitAt(exponent)) end = ++exponent;
    }
    return end;
}

std::size_t symbolBytes(std::string_view rest) {
    for (const std::string_view symbol :
         {"==", "!=", "<=", ">=", "&&", "||", "=", "<", ">", "!", "(", ")", "[", "]", ",", "."}) {
        if (rest.starts_with(symbol)) return symbol.size();
    }
    return 0;
}

/// Returns the bytes taken, quotes included, or 0 if the closing one is missing.
std::size_t readQuoted(std::string_view rest, std::string& text) {
    for (std::size_t at = 1; at < rest.size(); ++at) {
        if (rest[at] == rest.front()) return at + 1;
        unsigned char coded = 0;
        const std::string_view ahead = rest.substr(at, 4);
        if (ahead.size() == 4 && ahead.starts_with("\\x") &&
            std::from_chars(&ahead[2], &ahead[2] + 2, coded, 16).ptr == &ahead[2] + 2) {
            text += static_cast<char>(coded);
            at += 3;
        } else if (ahead.starts_with("\\n") || ahead.starts_with("\\t")) {
            text += rest[++at] == 'n' ? '\n' : '\t';
        } else {
            const bool escapes = ahead.size() > 1 && ahead[0] == '\\' && (ahead[1] == '\\' || ahead[1] == rest.front());
            text += rest[escapes ? ++at : at];
        }
    }
    return 0;
}

std::string spellName(std::string_view name) {
    constexpr std::array<std::string_view, 9> keywords{"and",  "or",    "not",  "in",  "contains",
                                                       "true", "false", "null", "none"};
    const bool keyword =
        std::ranges::any_of(keywords, [&](std::string_view word) { return equalIgnoringCase(word, name); });
    const bool plain = !name.empty() && wordBytes(name) == name.size() && !keyword && readsAsText(name) &&
                       !name.starts_with("sample.");
    return plain ? std::string(name) : spellText(name, '`');
}

}  // namespace

bool equalIgnoringCase(std::string_view left, std::string_view right) {
    return std::ranges::equal(left, right, {}, lowerCaseOf, lowerCaseOf);
}

bool FilterToken::is(std::string_view spelling) const {
    return (kind == Kind::Word || kind == Kind::Symbol) && equalIgnoringCase(text, spelling);
}

tl::expected<std::vector<FilterToken>, FilterError> splitFilter(std::string_view text) {
    using Kind = FilterToken::Kind;
    std::vector<FilterToken> tokens;
    for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != std::string_view::npos;
         at += tokens.back().sizeBytes) {
        const std::string_view rest = text.substr(at);
        FilterToken& token = tokens.emplace_back(FilterToken{.offsetBytes = at});
        if (rest.front() == '"' || rest.front() == '\'' || rest.front() == '`') {
            token.kind = rest.front() == '`' ? Kind::QuotedName : Kind::Text;
            token.sizeBytes = readQuoted(rest, token.text);
            if (token.sizeBytes == 0)
                return tl::unexpected(
                    FilterError{fmt::format("The closing {} is missing.", rest.front()), at, rest.size()});
            continue;
        }
        token.kind = wordBytes(rest) > 0 ? Kind::Word : numberBytes(rest) > 0 ? Kind::Number : Kind::Symbol;
        token.sizeBytes = std::max({wordBytes(rest), numberBytes(rest), symbolBytes(rest)});
        if (token.sizeBytes == 0) {
            return tl::unexpected(FilterError{
                fmt::format("A filter has no {}. Put text in quotes, and an unusual field name in `backticks`.",
                            spellText(rest.substr(0, 1))),
                at, 1});
        }
        token.text = rest.substr(0, token.sizeBytes);
    }
    tokens.push_back({.offsetBytes = text.size()});
    return tokens;
}

std::string spellText(std::string_view text, char quote) {
    const bool readable = readsAsText(text);
    std::string spelled(1, quote);
    for (const char letter : text) {
        const auto code = static_cast<unsigned char>(letter);
        if (letter == '\n')
            spelled += "\\n";
        else if (code < ' ' || (code > '~' && !readable))
            spelled += fmt::format("\\x{:02x}", code);
        else if (letter == quote || letter == '\\')
            spelled += {'\\', letter};
        else
            spelled += letter;
    }
    return spelled + quote;
}

std::string spellMeasure(const Measure& measure, const Schema& schema) {
    const auto own = std::ranges::find(sampleProperties(), measure.property, &PropertyName::property);
    if (own != sampleProperties().end()) return fmt::format("{}{}", schema.find(own->name) ? "sample." : "", own->name);
    if (measure.property == Property::Value) return spellName(measure.field);
    if (measure.property == Property::Element) return fmt::format("{}[{}]", spellName(measure.field), measure.position);

    const bool extent = measure.property == Property::Extent;
    const std::string_view property =
        std::ranges::find(fieldProperties(), extent ? Property::Shape : measure.property, &PropertyName::property)
            ->name;
    const bool ambiguous = measure.field == "sample" || schema.find(fmt::format("{}.{}", measure.field, property));
    const std::string spelled =
        fmt::format("{}.{}", ambiguous ? spellText(measure.field, '`') : spellName(measure.field), property);
    return extent ? fmt::format("{}[{}]", spelled, measure.position) : spelled;
}

}  // namespace loaderscope::inline datasets
