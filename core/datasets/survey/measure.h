#pragma once

#include "core/datasets/survey/sample_facts.h"

#include <variant>

namespace loaderscope::inline datasets {

enum class Property {
    // Of the sample.
    Index,
    RecordSize,
    File,
    Key,
    Damaged,
    // Of one of its fields.
    Value,
    Element,
    Width,
    Height,
    Channels,
    Length,
    Size,
    Shape,
    Extent,
    Rank,
    Type,
    Format,
    Min,
    Max,
    Mean,
    NonFinite,
};

/// Something to ask of each sample, such as `image.width`.
struct Measure {
    Property property = Property::Value;
    std::string field;
    std::int64_t position = 0;  ///< Of an Element or an Extent; from the end if negative.

    bool operator==(const Measure&) const = default;
};

struct Number {
    long double value = 0;  ///< Holds any 64-bit integer exactly.
    bool single = false;    ///< It was stored as a float32, so it equals any number that rounds to it.
};

/// Nothing, one number, one text, the several values of a field, or a shape. It may point into what it came from.
using Value = std::variant<std::monostate, Number, std::string_view, const Field*, Shape>;

Value evaluate(const Measure& measure, const SampleFacts& facts);
/// One of the field's numbers or strings.
Value valueAt(const Field& field, std::uint64_t position);
/// A number, or a text that spells one and nothing else.
std::optional<Number> numberIn(const Value& value);

struct PropertyName {
    std::string_view name;
    Property property;
};
/// As a filter spells them.
std::span<const PropertyName> sampleProperties();
std::span<const PropertyName> fieldProperties();

}  // namespace loaderscope::inline datasets
