#pragma once

#include "core/datasets/media.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace loaderscope::inline datasets {

/// The names of the first ClassLabel column in the JSON that Hugging Face puts in a schema, or of the one called
/// "label".
std::vector<std::string> huggingFaceClasses(const std::string& metadata);
/// The fields of its Image and Audio columns, as columnOfField() gives them.
std::map<std::string, Medium> huggingFaceMedia(const std::string& metadata);

/// The splits that a dataset_dict.json or a dataset_info.json names.
std::vector<std::string> huggingFaceSplits(const std::filesystem::path& file);

/// The shards that `save_to_disk` has listed in the folder, which may also hold those of an earlier save.
std::optional<std::vector<std::string>> huggingFaceShards(const std::filesystem::path& folder);

}  // namespace loaderscope::inline datasets
