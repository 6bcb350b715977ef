#pragma once

#include "core/datasets/formats/format.h"

namespace loaderscope::inline datasets {

/// The last word of the name that means a split, in lower case: "val" for "imagenet_Val-003.tar". Else empty.
std::string splitWordIn(std::string_view name);

/// Training first, then validation, tests and the rest.
std::vector<std::string> inSplitOrder(std::vector<std::string> splits);

/// The one that `wanted` names, or whose synonym it is. By default the first.
Result<std::string> chooseSplit(const std::vector<std::string>& splits, const std::optional<std::string>& wanted,
                                const std::filesystem::path& dataset);

/// None where they are more likely classes, such as "train" among "bus" and "car".
std::vector<std::string> splitFoldersAmong(const std::vector<std::string>& folders,
                                           const std::function<bool(const std::string&)>& holdsMedia);
/// Likewise, unless Hugging Face has listed them.
std::vector<std::string> splitFoldersOf(const FolderView& view);
/// For a reader whose folder may have one for each split inside it: the chosen one, or else empty.
Result<std::string> chooseSplitFolder(const std::filesystem::path& folder, const DatasetLocation& source,
                                      OpenedShards& described);

/// Where the names show several splits, keeps the files of the chosen one, and notes the choice in `source`.
Result<void> keepOneSplit(std::vector<std::filesystem::path>& files, DatasetLocation& source);

struct ArrayLength {
    std::string name;
    std::uint64_t rows = 0;
    std::string whyUnreadable;  ///< "of type BF16"
};

/// Which of a file's arrays are fields: the longest of the chosen split, and those of no split that are as long. By
/// default, the longest of all. Notes in `described` the splits that their names show, and the arrays that are in none.
Result<std::vector<bool>> chooseArrays(const std::vector<ArrayLength>& arrays, const DatasetLocation& source,
                                       OpenedShards& described);

}  // namespace loaderscope::inline datasets
