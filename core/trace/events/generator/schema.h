#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// The events' C++ declarations as data, from which the C and Python writers are generated.
namespace loaderscope::inline trace::schema {

struct Field {
    enum class Type { Number, Flag, Optional, Text, Shape, Numbers, Texts, Groups };

    std::string name;  ///< In snake case.
    Type type = Type::Number;
    std::uint64_t defaultValue = 0;
    std::string group;  ///< The name of the items' struct, for Groups.
};

struct Struct {
    std::string name;          ///< In snake case.
    std::uint16_t number = 0;  ///< 0 for a group inside an event.
    std::vector<Field> fields;
};

struct Enumeration {
    std::string name;
    std::vector<std::pair<std::string, std::uint64_t>> values;
};

struct Schema {
    std::vector<Struct> structs;  ///< A group comes before the events that hold it.
    std::vector<Enumeration> enumerations;
};

/// Without the kinds that nest more deeply than a list of flat groups, which only C++ writes.
Schema describeEvents();

std::string cHeaderOf(const Schema& schema);
std::string pythonModuleOf(const Schema& schema);

}  // namespace loaderscope::inline trace::schema
