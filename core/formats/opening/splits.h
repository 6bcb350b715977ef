#pragma once

#include "core/formats/format.h"

namespace loaderscope {

/// The last word of the name that means a split, in lower case: "val" for "imagenet_Val-003.tar". Else empty.
std::string splitWordIn(std::string_view name);

/// Training first, then validation, tests and the rest.
std::vector<std::string> inSplitOrder(std::vector<std::string> splits);

/// The one that `wanted` names, or whose synonym it is. By default the first.
Result<std::string> chooseSplit(const std::vector<std::string>& splits, const std::optional<std::string>& wanted,
                                const std::filesystem::path& dataset);

/// Where the names show several splits, keeps the files of the chosen one, and notes the choice in `source`.
Result<void> keepOneSplit(std::vector<std::filesystem::path>& files, Source& source);

}  // namespace loaderscope
