#include "core/datasets/survey/measure.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace loaderscope::inline datasets {
namespace {

Value counted(std::uint64_t count) {
    return Number{static_cast<long double>(count)};
}

Number numberAt(const Field& field, std::uint64_t position) {
    const std::byte* element = &field.data[position * elementBytes(field.dtype)];
    if (field.dtype == DType::Int64) return {static_cast<long double>(loadUnaligned<std::int64_t>(element))};
    if (field.dtype == DType::UInt64) return {static_cast<long double>(loadUnaligned<std::uint64_t>(element))};
    return {elementAsDouble(field.dtype, element), field.dtype == DType::Float32};
}

std::optional<std::uint64_t> placeAmong(std::int64_t position, std::uint64_t count) {
    const std::uint64_t place = static_cast<std::uint64_t>(position) + (position < 0 ? count : 0);
    return place < count ? std::optional(place) : std::nullopt;
}

Value statisticOf(Property property, const Field& field) {
    if (!isNumeric(field.dtype)) return {};
    std::uint64_t finite = 0;
    Number result{0, field.dtype == DType::Float32};
    for (std::uint64_t position = 0, count = valueCount(field); position < count; ++position) {
        const long double value = numberAt(field, position).value;
        if (!std::isfinite(value)) continue;
        if (finite++ == 0)
            result.value = value;
        else if (property == Property::Min)
            result.value = std::min(result.value, value);
        else if (property == Property::Max)
            result.value = std::max(result.value, value);
        else
            result.value += value;
    }
    if (property == Property::NonFinite) return counted(valueCount(field) - finite);
    if (finite == 0) return {};
    if (property == Property::Mean) result.value /= static_cast<long double>(finite);
    return result;
}

Value lengthOf(const Field& field) {
    if (!field.shape.empty()) return counted(field.shape.front());
    if (isNumeric(field.dtype)) return {};
    if (field.dtype == DType::Bytes) return counted(field.data.size());
    return counted(std::ranges::count_if(asText(field.data), [](char byte) { return (byte & 0xC0) != 0x80; }));
}

Value sideOf(Property property, const SampleFacts& facts, std::size_t position) {
    const Field& field = facts.sample.fields[position];
    const std::optional<ImageHeader>& picture = facts.pictures[position];
    if (!picture && field.shape.size() < 2) return {};
    const Plane plane = picture ? Plane{picture->height, picture->width, picture->channels} : planeOf(field.shape);
    if (property == Property::Channels) return counted(plane.channels);
    return counted(property == Property::Width ? plane.width : plane.height);
}

Value evaluateOnField(const Measure& measure, const SampleFacts& facts, std::size_t position) {
    const Field& field = facts.sample.fields[position];
    switch (measure.property) {
    case Property::Value: return valueCount(field) == 1 ? valueAt(field, 0) : Value(&field);
    case Property::Element: {
        const std::optional<std::uint64_t> place = placeAmong(measure.position, valueCount(field));
        return place ? valueAt(field, *place) : Value();
    }
    case Property::Extent: {
        const Shape shape = facts.shapeOf(position);
        const std::optional<std::uint64_t> place = placeAmong(measure.position, shape.size());
        return place ? counted(shape[*place]) : Value();
    }
    case Property::Width:
    case Property::Height:
    case Property::Channels: return sideOf(measure.property, facts, position);
    case Property::Length: return lengthOf(field);
    case Property::Size: return counted(field.data.size());
    case Property::Shape: return facts.shapeOf(position);
    case Property::Rank: return counted(facts.shapeOf(position).size());
    case Property::Type: return nameOf(field.dtype);
    case Property::Format: return facts.pictures[position] ? Value(nameOf(facts.pictures[position]->codec)) : Value();
    default: return statisticOf(measure.property, field);
    }
}

bool failsToDecode(const Field& field) {
    return mediumOf(field) && !verifyMedia(field.data);
}

}  // namespace

Value valueAt(const Field& field, std::uint64_t position) {
    return isNumeric(field.dtype) ? Value(numberAt(field, position)) : Value(asText(field.stringAt(position)));
}

Value evaluate(const Measure& measure, const SampleFacts& facts) {
    const Sample& sample = facts.sample;
    switch (measure.property) {
    case Property::Index: return counted(sample.index);
    case Property::RecordSize: return counted(sample.origin.sizeBytes);
    case Property::File: return std::string_view(sample.origin.file);
    case Property::Key: return sample.origin.key.empty() ? Value() : Value(std::string_view(sample.origin.key));
    case Property::Damaged: return counted(facts.error || std::ranges::any_of(sample.fields, failsToDecode) ? 1 : 0);
    default:
        const std::optional<std::size_t> position = facts.positionOf(measure.field);
        return position ? evaluateOnField(measure, facts, *position) : Value();
    }
}

std::optional<Number> numberIn(const Value& value) {
    if (const auto* number = std::get_if<Number>(&value)) return *number;
    const auto* text = std::get_if<std::string_view>(&value);
    const std::size_t last = text ? text->find_last_not_of(" \t\r\n") : std::string_view::npos;
    if (last == std::string_view::npos) return std::nullopt;
    const auto spells = [begin = text->data() + text->find_first_not_of(" \t\r\n"),
                         end = text->data() + last + 1](auto& number) {
        const std::from_chars_result parsed = std::from_chars(begin, end, number);
        return parsed.ec == std::errc() && parsed.ptr == end;
    };
    if (std::int64_t whole = 0; spells(whole)) return Number{static_cast<long double>(whole)};
    if (std::uint64_t large = 0; spells(large)) return Number{static_cast<long double>(large)};
    if (double real = 0; spells(real) && std::isfinite(real)) return Number{real};
    return std::nullopt;
}

std::span<const PropertyName> sampleProperties() {
    static constexpr std::array<PropertyName, 5> names{{{"index", Property::Index},
                                                        {"size", Property::RecordSize},
                                                        {"file", Property::File},
                                                        {"key", Property::Key},
                                                        {"damaged", Property::Damaged}}};
    return names;
}

std::span<const PropertyName> fieldProperties() {
    static constexpr std::array<PropertyName, 13> names{{{"width", Property::Width},
                                                         {"height", Property::Height},
                                                         {"channels", Property::Channels},
                                                         {"length", Property::Length},
                                                         {"size", Property::Size},
                                                         {"shape", Property::Shape},
                                                         {"ndim", Property::Rank},
                                                         {"dtype", Property::Type},
                                                         {"format", Property::Format},
                                                         {"min", Property::Min},
                                                         {"max", Property::Max},
                                                         {"mean", Property::Mean},
                                                         {"nonfinite", Property::NonFinite}}};
    return names;
}

}  // namespace loaderscope::inline datasets
