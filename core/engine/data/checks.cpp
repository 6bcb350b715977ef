#include "core/engine/data/checks.h"

#include "core/engine/data/sample_view.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline engine {

Error mismatchError(std::string_view subject, std::string_view property, std::string_view expected,
                    std::string_view actual) {
    return {.cause = fmt::format("{} has the wrong {}: expected {}, found {}", subject, property, expected, actual)};
}

Result<void> checkHasType(DType dtype) {
    if (dtype != DType::None) return {};
    return fail({.cause = "an element type is needed, and the type is none"});
}

Result<void> checkLayout(std::string_view layout, std::optional<std::size_t> rank) {
    const auto isLetter = [](char axis) { return (axis >= 'A' && axis <= 'Z') || (axis >= 'a' && axis <= 'z'); };
    if (!std::all_of(layout.begin(), layout.end(), isLetter)) {
        return fail({.cause = fmt::format("layout {:?} is not made of letters", layout)});
    }
    if (layout.empty() || !rank || layout.size() == *rank) return {};
    return fail({.cause = fmt::format("layout {} has {} letters, but the rank is {}", layout, layout.size(), *rank),
                 .fix = "give one letter per axis, or no layout"});
}

Result<void> checkElementType(DType held, DType asked) {
    const bool isText = held == DType::Bytes || held == DType::String;
    if (asked != DType::None && asked == (isText ? DType::UInt8 : held)) return {};
    return fail({.cause = fmt::format("elements of type {} cannot be accessed as {}", nameOf(held), nameOf(asked))});
}

}  // namespace loaderscope::inline engine
