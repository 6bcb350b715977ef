#include "core/base/shape.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline base {
namespace {

Result<std::uint64_t> scaledCount(const Shape& shape, std::int64_t unit) {
    std::int64_t count = unit;
    bool empty = false;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] < 0) {
            return fail({.cause = fmt::format("shape {} has a negative extent on axis {}", formatShape(shape), axis)});
        }
        // Zero extents are stepped over, so that the strides of an empty shape are known to fit too.
        empty = empty || shape[axis] == 0;
        if (__builtin_mul_overflow(count, std::max<std::int64_t>(shape[axis], 1), &count)) {
            return fail({.cause = fmt::format("shape {} overflows a 64-bit count", formatShape(shape))});
        }
    }
    return empty ? 0 : static_cast<std::uint64_t>(count);
}

}  // namespace

Result<std::uint64_t> elementCount(const Shape& shape) {
    return scaledCount(shape, 1);
}

Result<std::uint64_t> byteCount(const Shape& shape, DType dtype) {
    return scaledCount(shape, static_cast<std::int64_t>(elementBytes(dtype)));
}

Shape contiguousStrides(const Shape& shape) {
    Shape strides(shape.size(), 1);
    for (std::size_t axis = shape.size(); axis > 1; --axis) {
        strides[axis - 2] = strides[axis - 1] * std::max<std::int64_t>(shape[axis - 1], 1);
    }
    return strides;
}

std::string formatShape(const Shape& shape) {
    return fmt::format("[{}]", fmt::join(shape, ", "));
}

std::string formatExtent(const Shape& shape) {
    return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "×"));
}

}  // namespace loaderscope::inline base
