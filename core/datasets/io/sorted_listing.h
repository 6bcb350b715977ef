#pragma once

#include "core/datasets/io/listing.h"

#include <stop_token>

namespace loaderscope::inline datasets {

/// Like visitFolder(), in the order of the names' bytes. A large folder's listing is cached until the folder changes.
Result<void> visitSortedFolder(const std::filesystem::path& folder, const std::stop_token& stop,
                               const std::function<void(std::string_view name, bool isFolder)>& visit);

}  // namespace loaderscope::inline datasets
