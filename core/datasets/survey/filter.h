#pragma once

#include "core/datasets/survey/measure.h"
#include "core/datasets/survey/schema.h"

#include <functional>

namespace loaderscope::inline datasets {

/// What is wrong with a filter's text, and where.
struct FilterError {
    std::string message;  ///< Whole sentences.
    std::size_t offsetBytes = 0;
    std::size_t sizeBytes = 0;
};

enum class Comparison { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, Contains };

/// What a filter compares: a measure, or null, a number, a text or a shape.
using Operand = std::variant<std::monostate, Measure, Number, std::string, Shape>;

/// A condition on samples, such as `label == 3 and image.width > 300`. docs/reference/data.md describes the language.
struct Filter {
    enum class Kind { All, Any, Not, Compare };

    static constexpr std::size_t mostBytes = 10'000;
    static constexpr int deepestNesting = 64;

    /// A label may be compared with the name of one of `classes`.
    static tl::expected<Filter, FilterError> parse(std::string_view text, const Schema& schema,
                                                   const std::vector<std::string>& classes);

    /// Asks only for the measures that decide.
    bool matches(const std::function<Value(const Measure&)>& valueOf) const;

    Kind kind = Kind::All;
    std::vector<Filter> parts;
    Comparison comparison = Comparison::Equal;
    Operand left;
    Operand right;
};

/// How a filter over `schema` spells these.
std::string spellMeasure(const Measure& measure, const Schema& schema);
std::string spellText(std::string_view text, char quote = '"');

}  // namespace loaderscope::inline datasets
