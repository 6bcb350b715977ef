#pragma once

#include "core/formats/format.h"

namespace loaderscope {

/// Has the format's reader open the source, and starts indexing its shards, in order, on a thread of the dataset's own.
Result<std::shared_ptr<const Dataset>> openShardedDataset(const Format& format, Source source);

}  // namespace loaderscope
