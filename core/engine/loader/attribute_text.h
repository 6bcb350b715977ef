#pragma once

#include "core/base/dtype.h"
#include "core/base/result.h"
#include "core/trace/events/run_events.h"

#include <charconv>
#include <concepts>

/// How plain values are spelt in a trace's attributes.
namespace loaderscope::inline engine::attribute_text {

/// The newest value of that name, or null.
inline const std::string* find(const std::vector<Attribute>& attributes, std::string_view name) {
    const auto newest = std::find_if(attributes.rbegin(), attributes.rend(),
                                     [&](const Attribute& attribute) { return attribute.name == name; });
    return newest == attributes.rend() ? nullptr : &newest->value;
}

inline std::string spell(const std::string& text) {
    return text;
}
inline std::string spell(bool flag) {
    return flag ? "true" : "false";
}
inline std::string spell(DType dtype) {
    return std::string(nameOf(dtype));
}
std::string spell(std::integral auto number) {
    return std::to_string(number);
}

inline bool parse(const std::string& text, std::string& value) {
    value = text;
    return true;
}
inline bool parse(const std::string& text, bool& flag) {
    flag = text == "true";
    return flag || text == "false";
}
inline bool parse(const std::string& text, DType& dtype) {
    dtype = dtypeNamed(text).value_or(DType::None);
    return dtype != DType::None && !isNarrowFloat(dtype);
}
bool parse(const std::string& text, std::integral auto& number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc{} && end == text.data() + text.size();
}

}  // namespace loaderscope::inline engine::attribute_text
