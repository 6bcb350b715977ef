#include "core/workbench/text/conversation.h"

#include "core/base/units.h"

#include <charconv>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::inline workbench {
namespace {

/// As OpenAI's format names the speaker and the words, and as ShareGPT's does.
constexpr std::pair<std::string_view, std::string_view> turnKeys[] = {{"role", "content"}, {"from", "value"}};

/// Content may be a list of parts, of which pictures and calls of tools are only named.
std::string wordsOf(const nlohmann::json& content) {
    if (content.is_string()) return content;
    std::string words;
    for (const nlohmann::json& part : content) {
        if (!words.empty()) words += '\n';
        const auto text = part.find("text");
        const auto type = part.find("type");
        words += text != part.end() && text->is_string()   ? text->get<std::string>()
                 : type != part.end() && type->is_string() ? '[' + type->get<std::string>() + ']'
                                                           : "[…]";
    }
    return words;
}

bool addTurn(const nlohmann::json& message, std::vector<ChatTurn>& turns) {
    for (const auto& [role, content] : turnKeys) {
        const auto speaker = message.find(role);
        const auto words = message.find(content);
        if (speaker == message.end() || !speaker->is_string()) continue;
        const bool hasWords = words != message.end() && !words->is_null();
        if (!hasWords && !message.contains("tool_calls")) return false;
        turns.push_back({*speaker, wordsOf(hasWords ? *words : message["tool_calls"])});
        return true;
    }
    return false;
}

/// Readers spread a list of records over fields such as "messages.0.role" and "messages.0.content.1.text".
std::vector<ChatTurn> turnsInFields(const std::string& list, std::string_view role, std::string_view content,
                                    std::span<const Field> fields) {
    std::map<std::size_t, ChatTurn> byNumber;
    for (const Field& field : fields) {
        std::size_t number = 0;
        if (field.ends.size() != 1 || !field.name.starts_with(list)) continue;
        const char* end = field.name.data() + field.name.size();
        const std::string_view key(std::from_chars(field.name.data() + list.size(), end, number).ptr, end);
        if (!key.starts_with('.')) continue;
        if (key.substr(1) == role) byNumber[number].role = asText(field.data);
        const bool isWords = key.substr(1) == content || key.ends_with(".text") || key.find(".function.") != key.npos;
        if (std::string& words = byNumber[number].content; isWords)
            words.append(words.empty() ? "" : "\n").append(asText(field.data));
    }
    std::vector<ChatTurn> turns;
    for (auto& [number, turn] : byNumber) {
        if (turn.role.empty()) return {};
        turns.push_back(std::move(turn));
    }
    return turns;
}

std::vector<ChatTurn> turnsInJson(const Field& field) {
    std::vector<ChatTurn> turns;
    for (std::size_t at = 0; at < field.ends.size(); ++at) {
        const std::string_view text = asText(field.stringAt(at));
        if (!text.starts_with('[') && !text.starts_with('{')) return {};
        const auto parsed = nlohmann::json::parse(text, nullptr, false);
        const nlohmann::json& messages = parsed.contains("messages") ? parsed["messages"] : parsed;
        if (!messages.is_array() ? !addTurn(messages, turns)
                                 : !std::ranges::all_of(messages, [&](const auto& one) { return addTurn(one, turns); }))
            return {};
    }
    return turns;
}

}  // namespace

std::vector<ChatTurn> conversationIn(const Field& field, std::span<const Field> siblings) {
    if (field.ends.empty() || field.data.size() > MiB) return {};
    for (const auto& [role, content] : turnKeys) {
        const std::size_t number = field.name.rfind(fmt::format(".0.{}", content));
        if (number == std::string::npos) continue;
        if (std::vector<ChatTurn> turns = turnsInFields(field.name.substr(0, number + 1), role, content, siblings);
            !turns.empty())
            return turns;
    }
    return turnsInJson(field);
}

}  // namespace loaderscope::inline workbench
