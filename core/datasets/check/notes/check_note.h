#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace loaderscope::inline datasets {

/// Something about sound data that may break or skew training.
struct CheckNote {
    /// "non-finite", "odd-fields", "odd-type", "odd-shape", "odd-colours", "odd-sound", "deep-grey", "not-looked-into",
    /// "duplicates" or "uneven-shards"
    std::string kind;
    std::string message;  ///< Clauses like an Error's cause and fix.
    std::string fix;
    std::string field;                   ///< Empty if it is not about one field.
    std::string file;                    ///< Of the first sample, or the shard concerned.
    std::uint64_t count = 0;             ///< Of the samples concerned.
    std::vector<std::uint64_t> samples;  ///< The first of them, in order.

    bool operator==(const CheckNote&) const = default;
};

}  // namespace loaderscope::inline datasets
