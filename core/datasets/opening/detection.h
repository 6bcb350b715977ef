#pragma once

#include "core/datasets/formats/format.h"

namespace loaderscope::inline datasets {

/// Each gives null where there is none.
const Format* formatNamed(std::string_view name);
const Format* formatByName(const std::filesystem::path& file);
/// Of the first that shows one, among the first few files.
const Format* formatByContent(const Paths& files);

/// Why the file cannot be data, if that is plain from its start.
std::optional<Error> refusalOf(const std::filesystem::path& file);

struct FilesOfFormat {
    const Format* format = nullptr;
    Paths files;  ///< In reading order.
};
/// The dataset among files that may have others beside it: that of `preferred` if there is one, else of the first
/// format that is no side file, else of the first. Files named alike go together, so that a damaged shard stays with
/// its set.
FilesOfFormat datasetAmong(const Paths& files, const Format* preferred, Rank lowest);

}  // namespace loaderscope::inline datasets
