#pragma once

#include "core/datasets/io/stored_file.h"

#include <map>
#include <span>

namespace loaderscope::inline datasets {

/// Where the entries of a COCO file lie. A picture's annotations may be anywhere, so all of the file is passed over
/// once, but none of it is kept.
struct CocoIndex {
    struct Entry {
        std::uint64_t picture = 0;  ///< A hash of the picture's id, which may be a number or a text.
        std::uint64_t offsetBytes = 0;
        std::uint64_t sizeBytes = 0;
    };

    static Result<CocoIndex> scan(const StoredFile& file);

    /// In the file's order.
    std::span<const Entry> annotationsOf(const Entry& picture) const;

    std::vector<Entry> pictures;
    std::vector<Entry> annotations;                           ///< By picture.
    std::vector<std::string> classes;                         ///< By rising id.
    std::map<std::string, std::int64_t, std::less<>> labels;  ///< By a category's id, as it is spelt.
    std::string firstAnnotation;
};

}  // namespace loaderscope::inline datasets
