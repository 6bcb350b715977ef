#include "core/base/checksum.h"

#include <isa-l/crc.h>

namespace loaderscope::inline base {

std::uint32_t crc32c(ByteSpan bytes) {
    auto* data = const_cast<unsigned char*>(reinterpret_cast<const unsigned char*>(bytes.data()));
    return ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~0U);
}

}  // namespace loaderscope::inline base
