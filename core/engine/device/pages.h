#pragma once

#include "core/engine/device/device.h"

namespace loaderscope::inline engine {

enum class PageUse {
    Dense,   ///< Likely to be filled, so a size that the system could never back is refused.
    Sparse,  ///< May be far larger than the host's memory, as long as little of it is written.
};

/// Anonymous pages, each of which costs memory only once it is written.
Result<std::unique_ptr<DeviceMapping>> mapPages(std::uint64_t bytes, PageUse use);

}  // namespace loaderscope::inline engine
