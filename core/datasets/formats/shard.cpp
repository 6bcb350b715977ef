#include "core/datasets/formats/shard.h"

#include "core/datasets/input_limits.h"

#include <fmt/format.h>

namespace loaderscope::inline datasets {

std::optional<std::uint64_t> scanForKey(const Shard& shard, std::uint64_t samples, std::string_view key,
                                        const std::stop_token& stop) {
    for (std::uint64_t sample = 0; sample < samples && !stop.stop_requested(); ++sample)
        if (shard.locate(sample).key == key) return sample;
    return std::nullopt;
}

Result<void> requireReadableSize(std::string_view what, std::uint64_t sizeBytes) {
    if (sizeBytes <= limits::sampleBytes) return {};
    return fail({.cause = fmt::format("{} takes {}, over the limit of {} for one sample", what, formatBytes(sizeBytes),
                                      formatBytes(limits::sampleBytes)),
                 .fix = "store the data as smaller samples",
                 .kind = ErrorKind::Unsupported});
}

}  // namespace loaderscope::inline datasets
