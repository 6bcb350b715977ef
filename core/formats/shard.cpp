#include "core/formats/shard.h"

#include "core/formats/input_limits.h"

#include <fmt/format.h>

namespace loaderscope {

Result<void> requireReadableSize(std::string_view what, std::uint64_t sizeBytes) {
    if (sizeBytes <= limits::sampleBytes) return {};
    return fail({.cause = fmt::format("{} takes {}, over the limit of {} for one sample", what, formatBytes(sizeBytes),
                                      formatBytes(limits::sampleBytes)),
                 .fix = "store the data as smaller samples",
                 .kind = ErrorKind::Unsupported});
}

}  // namespace loaderscope
