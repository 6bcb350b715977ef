#pragma once

#include "core/base/bytes.h"

#include <cstdint>

namespace loaderscope::inline datasets {

/// TFRecord's checksum: CRC-32C, rotated and offset. For less than 2 GiB.
std::uint32_t maskedCrc32c(ByteSpan bytes);

}  // namespace loaderscope::inline datasets
