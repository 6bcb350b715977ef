#pragma once

#include "core/base/bytes.h"

namespace loaderscope::inline base {

/// Of less than 2 GiB.
std::uint32_t crc32c(ByteSpan bytes);

}  // namespace loaderscope::inline base
