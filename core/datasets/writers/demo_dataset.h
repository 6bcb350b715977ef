#pragma once

#include "core/base/result.h"

#include <filesystem>

namespace loaderscope::inline datasets {

inline constexpr std::uint64_t demoSamples = 640;
/// Its record fails its checksum, so that there is something to find.
inline constexpr std::uint64_t demoDamagedSample = 203;

/// Returns `folder`/landscapes, generating it unless it is there: TFRecord shards of JPEG pictures of many sizes, with
/// the fields `image` and `label`. Several programs may call this at once.
Result<std::filesystem::path> ensureDemoDataset(const std::filesystem::path& folder);

}  // namespace loaderscope::inline datasets
