#pragma once

#include "core/formats/opening/detection.h"

namespace loaderscope {

/// Finds the dataset in `source.path`, a folder, or below it: in a split's folder, a `data` folder or a Hugging Face
/// snapshot. Notes in `source` where that is, and the splits that were passed. A folder of pictures has no files.
Result<FilesOfFormat> findDatasetIn(Source& source, const Format* preferred);

}  // namespace loaderscope
