#pragma once

#include "core/datasets/formats/format.h"

namespace loaderscope::inline datasets {

/// For OpenOptions::python. It is not among the registered formats, so that no file and no --format leads to it.
const Format& pythonFormat();

}  // namespace loaderscope::inline datasets
