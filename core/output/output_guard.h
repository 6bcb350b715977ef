#pragma once

#include "core/datasets/dataset.h"

namespace loaderscope::inline output {

/// Fails if writing `output` would replace a file that the dataset reads, by whatever path or link. Where `output`
/// exists and is no trace, finding that out takes the whole index.
Result<void> checkNotInDataset(const std::filesystem::path& output, const Dataset& dataset);

/// Fails if writing `output` would replace a trace or a snapshot.
Result<void> checkNotARun(const std::filesystem::path& output);

}  // namespace loaderscope::inline output
