#pragma once

#include "core/base/dtype.h"
#include "core/base/result.h"

#include <string>
#include <vector>

namespace loaderscope::inline base {

/// Extents, outermost first. A scalar has none.
using Shape = std::vector<std::int64_t>;

/// Both fail on a negative extent, or a total that 63 bits cannot hold.
Result<std::uint64_t> elementCount(const Shape& shape);
Result<std::uint64_t> byteCount(const Shape& shape, DType dtype);

/// C-order strides in elements, for a shape that elementCount() accepts.
Shape contiguousStrides(const Shape& shape);

/// "[8, 672, 256, 3]"
std::string formatShape(const Shape& shape);
/// "672×256×3", or "scalar"
std::string formatExtent(const Shape& shape);

}  // namespace loaderscope::inline base
