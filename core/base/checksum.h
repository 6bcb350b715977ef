#pragma once

#include "core/base/bytes.h"

namespace loaderscope {

/// CRC-32C, a byte at a time: for source files, and too slow for datasets.
std::uint32_t crc32c(ByteSpan bytes);

}  // namespace loaderscope
