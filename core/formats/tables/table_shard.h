#pragma once

#include "core/formats/format.h"
#include "core/formats/tables/reader_process.h"

namespace loaderscope {

/// A shard for each file whose rows `program` decodes.
Result<OpenedShards> openTableFiles(const ReaderProgram& program, const Source& source, ReadCaches& caches);

}  // namespace loaderscope
