#include "core/datasets/formats/tables/json_extents.h"

#include "core/datasets/formats/tables/text_syntax.h"

#include <algorithm>

namespace loaderscope::inline datasets {
namespace {

/// Of the string that opens at `quote`; or else the text's size.
std::size_t closingQuote(std::string_view text, std::size_t quote) {
    for (std::size_t at = quote; (at = text.find('"', at + 1)) != text.npos;) {
        const std::size_t backslashes = at - 1 - text.find_last_not_of('\\', at - 1);
        if (backslashes % 2 == 0) return at;
    }
    return text.size();
}

/// Passes whole blocks that have no quote, bracket or brace, as in a long list of numbers. The compiler makes a few
/// vector instructions of each.
std::size_t pastPlainBlocks(std::string_view text, std::size_t at) {
    constexpr std::size_t blockBytes = 16;
    for (; at + blockBytes <= text.size(); at += blockBytes) {
        unsigned char found = 0;
        for (std::size_t inBlock = 0; inBlock < blockBytes; ++inBlock) {
            const char letter = text[at + inBlock];
            found |= static_cast<unsigned char>((letter == '"') | ((letter | 0x20) == '{') | ((letter | 0x20) == '}'));
        }
        if (found != 0) break;
    }
    return at;
}

}  // namespace

std::size_t endOfJsonValue(std::string_view text, char closer) {
    std::size_t depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        switch (const char letter = text[at]) {
        case '"': at = closingQuote(text, at); break;
        case '{': ++depth; break;
        case '[':
            ++depth;
            at = pastPlainBlocks(text, at + 1) - 1;
            break;
        case '}':
        case ']':
            if (depth == 0 && letter == closer) return at;
            depth -= depth > 0 ? 1 : 0;
            break;
        case ',':
            if (depth == 0) return at;
            break;
        default: break;
        }
    }
    return std::string_view::npos;
}

std::optional<std::string_view> takeJsonName(std::string_view& member) {
    const std::size_t quote = member.find_first_not_of(" \t\r\n");
    if (quote == member.npos || member[quote] != '"') return std::nullopt;
    const std::size_t end = closingQuote(member, quote);
    const std::size_t colon = member.find_first_not_of(" \t\r\n", end + 1);
    if (colon == member.npos || member[colon] != ':') return std::nullopt;
    const std::string_view name = member.substr(quote + 1, end - quote - 1);
    member.remove_prefix(colon + 1);
    return name;
}

std::string_view jsonMemberOf(std::string_view object, std::string_view name) {
    for (object = trimmedText(object); object.starts_with('{') || object.starts_with(',');) {
        object.remove_prefix(1);
        const std::optional<std::string_view> found = takeJsonName(object);
        const std::size_t end = found ? endOfJsonValue(object, '}') : object.npos;
        if (end == object.npos) break;
        if (found == name) return trimmedText(object.substr(0, end));
        object.remove_prefix(end);
    }
    return {};
}

}  // namespace loaderscope::inline datasets
