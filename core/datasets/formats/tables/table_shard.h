#pragma once

#include "core/datasets/formats/format.h"
#include "core/datasets/formats/tables/reader_process.h"

namespace loaderscope::inline datasets {

/// A shard for each file whose rows `program` decodes.
Result<OpenedShards> openTableFiles(const ReaderProgram& program, const DatasetLocation& source, ReadCaches& caches);

}  // namespace loaderscope::inline datasets
