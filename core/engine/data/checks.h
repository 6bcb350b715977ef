#pragma once

#include "core/base/shape.h"

/// Checks that Tensor and Batch have in common.
namespace loaderscope::inline engine {

/// "SUBJECT has the wrong PROPERTY: expected EXPECTED, found ACTUAL"
Error mismatchError(std::string_view subject, std::string_view property, std::string_view expected,
                    std::string_view actual);

constexpr std::string_view pinnednessName(bool pinned) {
    return pinned ? "pinned" : "pageable";
}

Result<void> checkHasType(DType dtype);

/// Empty, or letters: one per axis where the rank is known.
Result<void> checkLayout(std::string_view layout, std::optional<std::size_t> rank);

}  // namespace loaderscope::inline engine
