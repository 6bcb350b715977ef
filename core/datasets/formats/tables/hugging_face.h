#pragma once

#include <string>
#include <vector>

namespace loaderscope::inline datasets {

/// The names of the first ClassLabel column in the JSON that Hugging Face puts in a schema, or of the one called
/// "label".
std::vector<std::string> huggingFaceClasses(const std::string& metadata);

}  // namespace loaderscope::inline datasets
