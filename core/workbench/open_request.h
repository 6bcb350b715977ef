#pragma once

#include "core/base/units.h"
#include "core/datasets/dataset.h"
#include "core/engine/loader/settings.h"

namespace loaderscope::inline workbench {

struct OpenRequest {
    std::filesystem::path path;
    OpenOptions options;
    LoaderSettings settings = LoaderSettings::forWindow();
    std::optional<std::uint64_t> batch;
    std::vector<std::filesystem::path> morePaths;  ///< The traces of a run's other ranks.
    std::uint64_t scratchLimitBytes = GiB;         ///< Of each run of the built-in loader.
    std::filesystem::path tokenizer;               ///< If it is empty, one is looked for beside a dataset.
};

}  // namespace loaderscope::inline workbench
