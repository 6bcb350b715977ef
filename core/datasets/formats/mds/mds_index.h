#pragma once

#include "core/base/result.h"

#include <filesystem>
#include <map>
#include <stop_token>
#include <vector>

namespace loaderscope::inline datasets {

/// What index.json says of one file. A shard has one as it is, and may have another compressed.
struct MdsFileFacts {
    std::string name;  ///< From the index's folder.
    std::uint64_t sizeBytes = 0;
    std::map<std::string, std::string> hashes;  ///< By algorithm.

    /// By the quickest of the hashes.
    Result<void> verify(const std::filesystem::path& file, const std::stop_token& stop) const;
};

struct MdsShardFacts {
    MdsFileFacts file;  ///< The one that is there, by preference the plain one.
    std::string twin;   ///< The other's name, if any.
    std::uint64_t samples = 0;
};

/// Empty if the folder has no index.json of MDS shards.
Result<std::vector<MdsShardFacts>> readMdsIndex(const std::filesystem::path& folder);

}  // namespace loaderscope::inline datasets
