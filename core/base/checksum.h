#pragma once

#include "core/base/bytes.h"

namespace loaderscope {

/// Of less than 2 GiB.
std::uint32_t crc32c(ByteSpan bytes);

}  // namespace loaderscope
