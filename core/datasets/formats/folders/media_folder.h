#pragma once

#include "core/datasets/formats/format.h"

namespace loaderscope::inline datasets {

/// It reads the source's folders as classes; failing those its list of files; failing that the files in its path.
const Format& folderFormatOf(Medium medium);
/// The medium of one of those two formats.
std::optional<Medium> mediumOfFormat(const Format* format);

Error emptyClass(Medium medium, const std::filesystem::path& folder);

}  // namespace loaderscope::inline datasets
