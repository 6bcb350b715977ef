#include "core/workbench/text/conversation.h"

#include "core/base/units.h"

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
        if (field.shape.size() != 1 || !field.name.ends_with(content)) continue;
        const std::string name = field.name.substr(0, field.name.size() - content.size()).append(role);
        const auto roles = std::ranges::find(siblings, name, &Field::name);
        if (roles == siblings.end() || roles->ends.size() != field.ends.size()) continue;
        std::vector<ChatTurn> turns;
        turns.reserve(field.ends.size());
        for (std::size_t at = 0; at < field.ends.size(); ++at)
            turns.push_back({std::string(asText(roles->stringAt(at))), std::string(asText(field.stringAt(at)))});
        return turns;
    }
    return turnsInJson(field);
}

}  // namespace loaderscope::inline workbench
