#pragma once

#include "core/base/result.h"

#include <filesystem>
#include <map>
#include <vector>

namespace loaderscope::inline datasets {

/// What a YOLO dataset's data.yaml says. Its `download` script is not run.
struct YoloConfig {
    /// Fails for a file with no `names`, too.
    static Result<YoloConfig> read(const std::filesystem::path& file);

    /// Where a split's folder or list of pictures lies now, from the file's folder. Paths in such files are often those
    /// of the machine that wrote them, so ever shorter ends of one are tried.
    std::optional<std::filesystem::path> find(const std::string& written) const;

    std::filesystem::path file;
    std::filesystem::path root;  ///< Its `path`.
    std::map<std::string, std::vector<std::string>> splits;
    std::vector<std::string> names;
    bool hasKeypoints = false;
};

}  // namespace loaderscope::inline datasets
