#pragma once

#include "core/datasets/opening/detection.h"

namespace loaderscope::inline datasets {

/// Finds the dataset in `source.path`, a folder, or below it: in a split's folder, a `data` folder or a Hugging Face
/// snapshot. Notes in `source` where that is, and the splits that were passed. A folder of pictures has no files.
Result<FilesOfFormat> findDatasetIn(DatasetLocation& source, const Format* preferred);

}  // namespace loaderscope::inline datasets
