#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace loaderscope::inline datasets {

/// The names of the first ClassLabel column in the JSON that Hugging Face puts in a schema, or of the one called
/// "label".
std::vector<std::string> huggingFaceClasses(const std::string& metadata);
/// The fields of its Image columns.
std::vector<std::string> huggingFacePictureFields(const std::string& metadata);

/// The shards that `save_to_disk` has listed in the folder, which may also hold those of an earlier save.
std::optional<std::vector<std::string>> huggingFaceShards(const std::filesystem::path& folder);

}  // namespace loaderscope::inline datasets
