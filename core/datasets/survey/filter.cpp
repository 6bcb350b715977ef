#include "core/datasets/survey/filter.h"

#include <algorithm>
#include <compare>

namespace loaderscope::inline datasets {
namespace {

bool satisfies(std::partial_ordering order, Comparison comparison) {
    switch (comparison) {
    case Comparison::Less: return std::is_lt(order);
    case Comparison::LessOrEqual: return std::is_lteq(order);
    case Comparison::Greater: return std::is_gt(order);
    case Comparison::GreaterOrEqual: return std::is_gteq(order);
    default: return std::is_eq(order);
    }
}

/// Of a field's several values, any one will do.
bool holds(const Value& left, Comparison comparison, const Value& right) {
    for (const Value* side : {&left, &right}) {
        const auto* several = std::get_if<const Field*>(side);
        if (!several) continue;
        for (std::uint64_t position = 0, count = valueCount(**several); position < count; ++position) {
            const Value one = valueAt(**several, position);
            if (side == &left ? holds(one, comparison, right) : holds(left, comparison, one)) return true;
        }
        return false;
    }
    const auto* leftText = std::get_if<std::string_view>(&left);
    const auto* rightText = std::get_if<std::string_view>(&right);
    if (leftText && rightText) {
        return comparison == Comparison::Contains ? leftText->find(*rightText) != std::string_view::npos
                                                  : satisfies(*leftText <=> *rightText, comparison);
    }
    const auto* leftShape = std::get_if<Shape>(&left);
    const auto* rightShape = std::get_if<Shape>(&right);
    if (leftShape && rightShape) return comparison == Comparison::Equal && *leftShape == *rightShape;
    const std::optional<Number> first = numberIn(left);
    const std::optional<Number> second = numberIn(right);
    if (!first || !second) return false;
    if (first->single || second->single)
        return satisfies(static_cast<float>(first->value) <=> static_cast<float>(second->value), comparison);
    return satisfies(first->value <=> second->value, comparison);
}

Value resolve(const Operand& operand, const std::function<Value(const Measure&)>& valueOf) {
    if (const auto* measure = std::get_if<Measure>(&operand)) return valueOf(*measure);
    if (const auto* number = std::get_if<Number>(&operand)) return *number;
    if (const auto* text = std::get_if<std::string>(&operand)) return std::string_view(*text);
    if (const auto* shape = std::get_if<Shape>(&operand)) return *shape;
    return {};
}

}  // namespace

bool Filter::matches(const std::function<Value(const Measure&)>& valueOf) const {
    const auto partMatches = [&](const Filter& part) { return part.matches(valueOf); };
    if (kind == Kind::All) return std::ranges::all_of(parts, partMatches);
    if (kind == Kind::Any) return std::ranges::any_of(parts, partMatches);
    if (kind == Kind::Not) return std::ranges::none_of(parts, partMatches);

    const Value first = resolve(left, valueOf);
    const Value second = resolve(right, valueOf);
    const auto isNull = [](const auto& side) { return std::holds_alternative<std::monostate>(side); };
    if (isNull(left) || isNull(right)) return (isNull(first) && isNull(second)) == (comparison == Comparison::Equal);
    if (isNull(first) || isNull(second)) return false;
    return comparison == Comparison::NotEqual ? !holds(first, Comparison::Equal, second)
                                              : holds(first, comparison, second);
}

}  // namespace loaderscope::inline datasets
