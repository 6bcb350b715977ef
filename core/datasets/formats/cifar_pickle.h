#pragma once

#include "core/datasets/formats/format.h"

namespace loaderscope::inline datasets {

inline constexpr std::uint64_t cifarPictureBytes = 3 * 32 * 32;

/// Fails for a label past CIFAR's 10, 20 or 100 classes, unless `namedClasses` are more than that.
Result<void> requireCifarLabel(std::string_view field, std::int64_t label, std::uint64_t namedClasses);

/// One batch of cifar-10-batches-py or cifar-100-python.
std::unique_ptr<Shard> openCifarPickle(std::filesystem::path path, std::uint64_t namedClasses, ReadCaches& caches);

/// From `batches.meta` or `meta`; none if it does not read.
std::vector<std::string> readCifarPickleClasses(const std::filesystem::path& path);

}  // namespace loaderscope::inline datasets
