#include "core/base/units.h"
#include "core/datasets/survey/filter_tokens.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

std::optional<Property> propertyNamed(std::span<const PropertyName> names, std::string_view name) {
    const auto found =
        std::ranges::find_if(names, [&](const PropertyName& known) { return equalIgnoringCase(known.name, name); });
    return found == names.end() ? std::nullopt : std::optional(found->property);
}

std::string listOf(std::span<const PropertyName> names) {
    std::string list;
    for (const PropertyName& known : names) list += fmt::format("{}{}", list.empty() ? "" : ", ", known.name);
    return list;
}

Filter negationOf(Filter part) {
    Filter negation{Filter::Kind::Not};
    negation.parts.push_back(std::move(part));
    return negation;
}

/// Recursive descent. A mistake is thrown as a FilterError, which Filter::parse returns.
class FilterParser {
public:
    FilterParser(std::string_view text, std::vector<FilterToken> tokens, const Schema& schema,
                 const std::vector<std::string>& classes)
        : text_(text), tokens_(std::move(tokens)), schema_(schema), classes_(classes) {}

    Filter whole() {
        Filter filter = either(0);
        if (next().is(",")) refuse(next(), "Join conditions with \"and\" or \"or\", and write numbers without commas.");
        if (next().kind != Kind::End) expected("\"and\" or \"or\"");
        return filter;
    }

private:
    using Kind = FilterToken::Kind;

    /// An operand, and the place of its text.
    struct Term {
        Operand operand;
        std::size_t offsetBytes = 0;
        std::size_t sizeBytes = 0;
    };
    enum class Holds { Nothing, Numbers, Text, Picture, Shape };

    template <class Place> [[noreturn]] static void refuse(const Place& place, std::string message) {
        throw FilterError{std::move(message), place.offsetBytes, place.sizeBytes};
    }
    template <class Place> std::string_view textOf(const Place& place) const {
        return text_.substr(place.offsetBytes, place.sizeBytes);
    }

    [[noreturn]] void expected(std::string_view what) const {
        refuse(next(), next().kind == Kind::End ? fmt::format("Expected {} at the end.", what)
                                                : fmt::format("Expected {} before {}.", what, textOf(next())));
    }

    const FilterToken& next() const { return tokens_[position_]; }
    bool take(std::string_view spelling) {
        const bool found = next().is(spelling);
        if (found) ++position_;
        return found;
    }

    Filter either(int depth) {
        Filter any{Filter::Kind::Any};
        do {
            Filter all{Filter::Kind::All};
            do all.parts.push_back(condition(depth));
            while (take("and") || take("&&"));
            any.parts.push_back(std::move(all));
        } while (take("or") || take("||"));
        return any;
    }

    Filter condition(int depth) {
        if (depth > Filter::deepestNesting)
            refuse(next(), fmt::format("A filter can be nested {} deep at most.", Filter::deepestNesting));
        if (take("not") || take("!")) return negationOf(condition(depth + 1));
        if (take("(")) {
            Filter inner = either(depth + 1);
            if (!take(")")) expected("a closing )");
            return inner;
        }
        Term left = term();
        if (take("not")) {
            if (!take("in")) expected("\"in\"");
            return membership(left, true);
        }
        if (take("in")) return membership(left, false);
        Filter chain{Filter::Kind::All};
        while (const std::optional<Comparison> comparison = comparisonSign()) {
            Term right = term();
            chain.parts.push_back(compare(left, *comparison, right));
            left = std::move(right);
        }
        if (!chain.parts.empty()) return chain;
        if (!standsAlone(left))
            refuse(left,
                   fmt::format("Compare {} with something, using ==, !=, <, <=, >, >=, in or contains.", textOf(left)));
        return compare(left, Comparison::NotEqual, {Number{0}});
    }

    bool standsAlone(const Term& term) const {
        const auto* measure = std::get_if<Measure>(&term.operand);
        if (!measure) return false;
        if (measure->property != Property::Value)
            return measure->property == Property::Damaged || measure->property == Property::NonFinite;
        return schema_.find(measure->field)->types.front() == nameOf(DType::Bool);
    }

    std::optional<Comparison> comparisonSign() {
        constexpr std::array<std::pair<std::string_view, Comparison>, 8> signs{{{"==", Comparison::Equal},
                                                                                {"=", Comparison::Equal},
                                                                                {"!=", Comparison::NotEqual},
                                                                                {"<", Comparison::Less},
                                                                                {"<=", Comparison::LessOrEqual},
                                                                                {">", Comparison::Greater},
                                                                                {">=", Comparison::GreaterOrEqual},
                                                                                {"contains", Comparison::Contains}}};
        for (const auto& [sign, comparison] : signs) {
            if (take(sign)) return comparison;
        }
        return std::nullopt;
    }

    /// `label in [1, 2]`, or Python's `"cat" in caption`.
    Filter membership(const Term& left, bool negated) {
        const bool round = take("(");
        if (!round && !take("[")) {
            Filter contained = compare(term(), Comparison::Contains, left);
            return negated ? negationOf(std::move(contained)) : contained;
        }
        Filter list{negated ? Filter::Kind::All : Filter::Kind::Any};
        do list.parts.push_back(compare(left, negated ? Comparison::NotEqual : Comparison::Equal, term()));
        while (take(","));
        if (!take(round ? ")" : "]")) expected("a comma or the end of the list");
        return list;
    }

    Term term() {
        const std::size_t start = next().offsetBytes;
        Operand value = operand();
        const FilterToken& last = tokens_[position_ - 1];
        return {std::move(value), start, last.offsetBytes + last.sizeBytes - start};
    }

    Operand operand() {
        if (take("null") || take("none")) return {};
        if (take("true")) return Number{1};
        if (take("false")) return Number{0};
        if (next().kind == Kind::Text) return tokens_[position_++].text;
        if (next().kind == Kind::Number) return quantity();
        if (next().kind == Kind::QuotedName || (next().kind == Kind::Word && !next().is("and") && !next().is("or")))
            return measure();
        const bool round = take("(");
        if (!round && !take("[")) expected("a field, a number or a text in quotes");
        Shape shape;
        while (!take(round ? ")" : "]")) {
            shape.push_back(wholeNumber());
            take(",");
        }
        return shape;
    }

    Number number() {
        std::string digits = next().text;
        std::erase(digits, '_');
        const std::optional<Number> parsed =
            next().kind == Kind::Number ? numberIn(std::string_view(digits)) : std::nullopt;
        if (!parsed && next().kind == Kind::Number)
            refuse(next(), next().text + " is not a number that can be compared.");
        if (!parsed) expected("a number");
        ++position_;
        return *parsed;
    }

    std::int64_t wholeNumber() {
        const long double value = number().value;
        if (value != std::floor(value) || std::abs(value) > 1e18)
            refuse(tokens_[position_ - 1], "This must be a whole number of at most 18 digits.");
        return static_cast<std::int64_t>(value);
    }

    Number quantity() {
        constexpr std::array<std::pair<std::string_view, std::uint64_t>, 8> units{{{"B", 1},
                                                                                   {"KiB", KiB},
                                                                                   {"MiB", MiB},
                                                                                   {"GiB", GiB},
                                                                                   {"kB", 1'000},
                                                                                   {"MB", 1'000'000},
                                                                                   {"GB", 1'000'000'000},
                                                                                   {"px", 1}}};
        const Number amount = number();
        for (const auto& [unit, factor] : units) {
            if (take(unit)) return {amount.value * static_cast<long double>(factor)};
        }
        return amount;
    }

    Measure measure() {
        const FilterToken& name = tokens_[position_++];
        Measure result =
            name.kind == Kind::Word ? measureNamed(name) : Measure{Property::Value, knownField(name, name.text)};
        if (result.property == Property::Value && take(".")) {
            result.property = fieldProperty(next(), next().text);
            ++position_;
        }
        if ((result.property == Property::Value || result.property == Property::Shape) && take("[")) {
            result.property = result.property == Property::Value ? Property::Element : Property::Extent;
            result.position = wholeNumber();
            if (!take("]")) expected("a closing ]");
        }
        const bool side = result.property == Property::Width || result.property == Property::Height ||
                          result.property == Property::Channels;
        const bool statistic = result.property >= Property::Min;
        const FieldSchema* field = schema_.find(result.field);
        if (side && !field->planar() && !field->ranksDiffer)
            refuse(name, fmt::format("{} is {}, which has no width, height or channels. Try its length.", field->name,
                                     field->describe()));
        if (statistic && !field->numbers)
            refuse(name, fmt::format("{} is {}, not an array of numbers.", field->name, field->describe()));
        return result;
    }

    /// Names may hold dots, so the longest one that fits wins.
    Measure measureNamed(const FilterToken& word) const {
        const std::string_view name = word.text;
        const std::size_t dot = name.rfind('.');
        const std::string_view owner = name.substr(0, dot);
        const std::optional<Property> own = propertyNamed(sampleProperties(), name.substr(dot + 1));
        if (own && dot != std::string_view::npos && owner == "sample") return {*own};
        if (schema_.find(name)) return {Property::Value, word.text};
        if (own && dot == std::string_view::npos) return {*own};
        const bool hasProperty = schema_.find(owner) || propertyNamed(fieldProperties(), name.substr(dot + 1));
        std::string field = knownField(word, hasProperty ? owner : name);
        return {fieldProperty(word, name.substr(dot + 1)), std::move(field)};
    }

    static Property fieldProperty(const FilterToken& place, std::string_view name) {
        const std::optional<Property> property = propertyNamed(fieldProperties(), name);
        if (!property)
            refuse(place, fmt::format("A field has no {}. It has: {}.", spellText(name), listOf(fieldProperties())));
        return *property;
    }

    std::string knownField(const FilterToken& place, std::string_view name) const {
        if (schema_.find(name)) return std::string(name);
        constexpr std::size_t mostListed = 12;
        std::string listed;
        std::size_t count = 0;
        for (const FieldSchema& field : schema_.fields()) {
            const std::string spelled = spellMeasure({Property::Value, field.name}, schema_);
            if (equalIgnoringCase(field.name, name))
                refuse(place, fmt::format("There is no field {}. Did you mean {}?", name, spelled));
            if (++count <= mostListed) listed += spelled + ", ";
        }
        refuse(place, fmt::format("There is no field {}. Put text in quotes, or use: {}{}{}.", name, listed,
                                  count > mostListed ? "…, " : "", listOf(sampleProperties())));
    }

    Holds holdsOf(const Operand& operand) const {
        const auto* measure = std::get_if<Measure>(&operand);
        if (!measure) {
            if (std::holds_alternative<Number>(operand)) return Holds::Numbers;
            if (std::holds_alternative<Shape>(operand)) return Holds::Shape;
            return std::holds_alternative<std::string>(operand) ? Holds::Text : Holds::Nothing;
        }
        switch (measure->property) {
        case Property::File:
        case Property::Key:
        case Property::Type:
        case Property::Format: return Holds::Text;
        case Property::Shape: return Holds::Shape;
        case Property::Value:
        case Property::Element: {
            const FieldSchema& field = *schema_.find(measure->field);
            const bool alsoText = std::ranges::count(field.types, nameOf(DType::String)) > 0;
            return field.picture ? Holds::Picture : field.numbers && !alsoText ? Holds::Numbers : Holds::Text;
        }
        default: return Holds::Numbers;
        }
    }

    /// Turns a text into what `other` can equal: a class's number, or a format's own spelling.
    Operand adapted(const Term& term, const Term& other) const {
        const auto* text = std::get_if<std::string>(&term.operand);
        const auto* measure = std::get_if<Measure>(&other.operand);
        if (!text || !measure) return term.operand;
        if (const auto codec = imageCodecNamed(*text); codec && measure->property == Property::Format)
            return std::string(nameOf(*codec));
        if (holdsOf(other.operand) != Holds::Numbers) return term.operand;
        if (measure->property != Property::Value || measure->field != "label" || classes_.empty()) {
            refuse(term, fmt::format("{} is a number, so it cannot be compared with a text.", textOf(other)));
        }
        const auto found = std::ranges::find(classes_, *text);
        if (found == classes_.end())
            refuse(term, fmt::format("There is no class {}. The first is {}.", spellText(*text),
                                     spellText(classes_.front())));
        return Number{static_cast<long double>(found - classes_.begin())};
    }

    Filter compare(const Term& left, Comparison comparison, const Term& right) const {
        if (!std::holds_alternative<Measure>(left.operand) && !std::holds_alternative<Measure>(right.operand)) {
            refuse(left, "One side of a comparison must be a field. Write its name without quotes, or in `backticks`.");
        }
        const bool equality = comparison == Comparison::Equal || comparison == Comparison::NotEqual;
        for (const auto& [one, other] : {std::pair(&left, &right), std::pair(&right, &left)}) {
            const Holds holds = holdsOf(one->operand);
            const Holds otherHolds = holdsOf(other->operand);
            if ((holds == Holds::Nothing || holds == Holds::Shape) && !equality)
                refuse(*one, fmt::format("{} can be compared only with == or !=.", textOf(*one)));
            if (otherHolds == Holds::Nothing) continue;
            if (holds == Holds::Picture)
                refuse(*one, fmt::format("{0} is an image. Try {0}.width, {0}.height or {0}.format.", textOf(*one)));
            if (holds == Holds::Shape && otherHolds != Holds::Shape)
                refuse(*other,
                       fmt::format("{} is a shape, which can be compared only with another, such as x.shape == [3, 4].",
                                   textOf(*one)));
        }
        Filter filter{Filter::Kind::Compare, {}, comparison, adapted(left, right), adapted(right, left)};
        if (comparison == Comparison::Contains && holdsOf(left.operand) == Holds::Text &&
            std::holds_alternative<Number>(right.operand)) {
            filter.right = std::string(textOf(right));
        }
        return filter;
    }

    std::string_view text_;
    std::vector<FilterToken> tokens_;
    std::size_t position_ = 0;
    const Schema& schema_;
    const std::vector<std::string>& classes_;
};

}  // namespace

tl::expected<Filter, FilterError> Filter::parse(std::string_view text, const Schema& schema,
                                                const std::vector<std::string>& classes) {
    if (text.size() > mostBytes)
        return tl::unexpected(
            FilterError{fmt::format("A filter can have {} at most.", formatCount(mostBytes, "byte")), 0, text.size()});
    auto tokens = splitFilter(text);
    if (!tokens) return tl::unexpected(tokens.error());
    try {
        return FilterParser(text, std::move(*tokens), schema, classes).whole();
    } catch (const FilterError& error) {
        return tl::unexpected(error);
    }
}

}  // namespace loaderscope::inline datasets
