#include "core/trace/events/generator/schema.h"

#include "core/trace/events/event.h"
#include "core/trace/events/log_records.h"

#include <algorithm>
#include <ranges>

namespace loaderscope::inline trace::schema {
namespace {

/// The last word of the template argument in a signature: "Pad" in "... [with auto value = Collation::Pad]". Compilers
/// spell a value that has no name as a number.
std::string argumentIn(std::string_view signature) {
    signature = signature.substr(0, signature.find_first_of(";]", signature.find('=')));
    return std::string(signature.substr(signature.find_last_of(": )") + 1));
}
template <class Type> std::string typeName() {
    return argumentIn(__PRETTY_FUNCTION__);
}
template <auto value> std::string valueName() {
    return argumentIn(__PRETTY_FUNCTION__);
}

std::string snakeCase(std::string_view name) {
    std::string snake;
    for (const char letter : name) {
        if (std::isupper(letter) != 0 && !snake.empty()) snake += '_';
        if (letter != ' ') snake += static_cast<char>(std::tolower(letter));
    }
    return snake;
}

/// Finds the names of the values up to 31, and of the single bits above.
template <class Enum> void addEnumeration(Schema& schema) {
    Enumeration found{typeName<Enum>()};
    const auto add = [&](const std::string& name, std::uint64_t value) {
        if (std::isdigit(name.front()) == 0) found.values.emplace_back(snakeCase(name), value);
    };
    [&]<std::size_t... small>(std::index_sequence<small...>) {
        (add(valueName<static_cast<Enum>(small)>(), small), ...);
    }(std::make_index_sequence<32>());
    [&]<std::size_t... shift>(std::index_sequence<shift...>) {
        (add(valueName<static_cast<Enum>(32U << shift)>(), 32U << shift), ...);
    }(std::make_index_sequence<std::min<std::size_t>(8 * sizeof(Enum), 32) - 5>());
    // An id has only None.
    if (found.values.size() > 1 && std::ranges::count(schema.enumerations, found.name, &Enumeration::name) == 0)
        schema.enumerations.push_back(std::move(found));
}

template <class Group> bool addStruct(Schema& schema, std::uint16_t number);

/// Absent if C and Python cannot write it.
template <class Value> std::optional<Field> describeField(Schema& schema, const Value& initial, bool isInGroup) {
    using enum Field::Type;
    if constexpr (std::is_enum_v<Value>) addEnumeration<Value>(schema);
    if constexpr (std::is_enum_v<Value> || std::is_unsigned_v<Value>) {
        return Field{{}, std::is_same_v<Value, bool> ? Flag : Number, static_cast<std::uint64_t>(initial)};
    } else if constexpr (requires { initial.value_or(0U); }) {
        return Field{{}, Optional};
    } else if constexpr (std::is_same_v<Value, std::string>) {
        return Field{{}, Text};
    } else if constexpr (std::is_same_v<Value, std::vector<std::int64_t>>) {
        return Field{{}, Field::Type::Shape};
    } else if constexpr (std::is_same_v<Value, std::vector<std::uint64_t>>) {
        return Field{{}, Numbers};
    } else if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
        return Field{{}, Texts};
    } else if constexpr (requires { initial.front().fields(); }) {
        using Item = typename Value::value_type;
        if (!isInGroup && addStruct<Item>(schema, 0)) return Field{{}, Groups, 0, snakeCase(typeName<Item>())};
    }
    return std::nullopt;
}

template <class Group> bool addStruct(Schema& schema, std::uint16_t number) {
    Struct described{snakeCase(typeName<Group>()), number};
    if (std::ranges::count(schema.structs, described.name, &Struct::name) > 0) return true;
    std::string_view names = Group::fieldNames();
    const auto add = [&](const auto& initial) {
        std::optional<Field> field = describeField(schema, initial, number == 0);
        if (!field) return false;
        const std::size_t length = std::min(names.find(','), names.size());
        field->name = snakeCase(names.substr(0, length));
        names.remove_prefix(std::min(length + 1, names.size()));
        described.fields.push_back(std::move(*field));
        return true;
    };
    const Group defaults{};
    if (!std::apply([&](const auto&... initial) { return (add(initial) && ...); }, defaults.fields())) return false;
    schema.structs.push_back(std::move(described));
    return true;
}

}  // namespace

Schema describeEvents() {
    Schema schema;
#define LOADERSCOPE_DESCRIBE(Name) addStruct<Name>(schema, Name::declaration.number);
    using namespace event;
    using namespace logged;
    LOADERSCOPE_EACH_EVENT(LOADERSCOPE_DESCRIBE)
    LOADERSCOPE_EACH_LOG_RECORD(LOADERSCOPE_DESCRIBE)
#undef LOADERSCOPE_DESCRIBE
    return schema;
}

}  // namespace loaderscope::inline trace::schema
