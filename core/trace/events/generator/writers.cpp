#include "core/trace/events/generator/schema.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline trace::schema {
namespace {

/// How each language spells a type of field. "{0}" is the field, and "{1}" the group that a list holds.
struct Spelling {
    std::string_view cMember;
    std::string_view cWrite;
    std::string_view pythonParameter;  ///< "{2}" is its default.
    std::string_view letter;           ///< See core/capture/preload/hook_encoding.h.
    std::string_view pythonArgument = "{0}";
};

/// In the order of Field::Type.
constexpr Spelling spellings[] = {
    {"uint64_t {0}", "put_number(out, event->{0})", "{0}: int = {2}", "n"},
    {"bool {0}", "put_number(out, event->{0})", "{0}: bool = {2}", "f"},
    {"struct optional {0}", "put_number(out, event->{0}.coded)", "{0}: int | None = None", "o"},
    {"const char* {0}", "put_text(out, event->{0})", "{0}: str = \"\"", "t"},
    {"LIST_OF(int64_t) {0}", "put_shape(out, event->{0}.items, event->{0}.count)", "{0}: tuple[int, ...] = ()", "s"},
    {"LIST_OF(uint64_t) {0}", "PUT_LIST(out, event->{0}, put_number)", "{0}: Iterable[int] = ()", "N"},
    {"LIST_OF(char*) {0}", "PUT_LIST(out, event->{0}, put_text)", "{0}: Iterable[str] = ()", "T"},
    {"LIST_OF(struct event_{1}) {0}", "PUT_GROUPS(out, event->{0}, put_event_{1})", "{0}: Iterable[bytes] = ()", "G"},
};

std::string spelled(const Struct& described, std::string_view Spelling::* part, std::string_view before,
                    std::string_view after) {
    std::string text;
    for (const Field& field : described.fields) {
        const bool isFlag = field.type == Field::Type::Flag;
        const std::string initial =
            isFlag ? (field.defaultValue != 0 ? "True" : "False") : std::to_string(field.defaultValue);
        const std::string name = field.name == "from" ? "from_" : field.name;
        const std::string_view pattern = spellings[static_cast<std::size_t>(field.type)].*part;
        text += fmt::format("{}{}{}", before, fmt::format(fmt::runtime(pattern), name, field.group, initial), after);
    }
    return text;
}

std::string upperCase(std::string name) {
    std::ranges::transform(name, name.begin(), [](char letter) { return static_cast<char>(std::toupper(letter)); });
    return name;
}

constexpr std::string_view origin = "Generated from the events' C++ declarations, which describe the fields.";

}  // namespace

std::string cHeaderOf(const Schema& schema) {
    std::string text = fmt::format("/* {} */\n#pragma once\n", origin);
    for (const Struct& described : schema.structs) {
        text += fmt::format("\nenum {{ kind_of_{0} = {1} }};\nstruct event_{0} {{\n{2}}};\n"
                            "static inline void put_event_{0}(struct fields* out, const struct event_{0}* event) {{\n"
                            "    (void)event;\n    out->kind = kind_of_{0};\n{3}}}\n",
                            described.name, described.number,
                            described.fields.empty() ? "    char none;\n"
                                                     : spelled(described, &Spelling::cMember, "    ", ";\n"),
                            spelled(described, &Spelling::cWrite, "    ", ";\n"));
    }
    return text;
}

std::string pythonModuleOf(const Schema& schema) {
    std::string text = fmt::format("\"\"\"{}\"\"\"\n\nfrom __future__ import annotations\n\n"
                                   "from collections.abc import Iterable\n\n"
                                   "from . import native\nfrom .sink import Event\n",
                                   origin);
    for (const Enumeration& enumeration : schema.enumerations) {
        text += fmt::format("\n\nclass {}:\n", enumeration.name);
        for (const auto& [name, value] : enumeration.values)
            text += fmt::format("    {} = {}\n", upperCase(name), value);
    }
    for (const Struct& described : schema.structs) {
        const bool isEvent = described.number != 0;
        const std::string fields =
            fmt::format("native.library.encode(b\"{}\"{})", spelled(described, &Spelling::letter, "", ""),
                        spelled(described, &Spelling::pythonArgument, ", ", ""));
        text +=
            fmt::format("\n\ndef {}({}{}) -> {}:\n    return {}\n", described.name, described.fields.empty() ? "" : "*",
                        spelled(described, &Spelling::pythonParameter, ", ", ""), isEvent ? "Event" : "bytes",
                        isEvent ? fmt::format("{}, {}", described.number, fields) : fields);
    }
    return text;
}

}  // namespace loaderscope::inline trace::schema
