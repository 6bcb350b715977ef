#pragma once

#include "core/formats/dataset.h"

namespace loaderscope {

/// Fails if writing `output` would replace a file that the dataset reads, by whatever path or link. Where `output`
/// exists and is no trace, finding that out takes the whole index.
Result<void> checkNotInDataset(const std::filesystem::path& output, const Dataset& dataset);

}  // namespace loaderscope
