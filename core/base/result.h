#pragma once

#include "core/base/error.h"

#include <tl/expected.hpp>
#include <utility>

namespace loaderscope::inline base {

template <class T> using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> fail(Error error) {
    return tl::unexpected<Error>(std::move(error));
}

inline void reportIfFailed(const Result<void>& result) noexcept {
    if (!result) reportUnreturnable(result.error());
}

}  // namespace loaderscope::inline base

/// Returns the error of a failed Result from the enclosing function.
#define LS_TRY(...)                                                                                                    \
    do {                                                                                                               \
        if (auto&& lsTried = (__VA_ARGS__); !lsTried) return ::loaderscope::fail(std::move(lsTried.error()));          \
    } while (false)

#define LS_JOIN_EXPANDED(left, right) left##right
#define LS_JOIN(left, right) LS_JOIN_EXPANDED(left, right)

/// Like LS_TRY, and keeps the value: LS_ASSIGN(auto file, File::open(path)). Expands to several statements.
// NOLINTBEGIN(bugprone-macro-parentheses): the target may be a declaration
#define LS_ASSIGN(target, ...)                                                                                         \
    auto LS_JOIN(lsResult, __LINE__) = (__VA_ARGS__);                                                                  \
    if (!LS_JOIN(lsResult, __LINE__)) return ::loaderscope::fail(std::move(LS_JOIN(lsResult, __LINE__).error()));      \
    target = std::move(*LS_JOIN(lsResult, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
