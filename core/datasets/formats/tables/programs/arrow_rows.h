#pragma once

#include "core/datasets/formats/tables/protocol/reader_protocol.h"

#include <arrow/type_fwd.h>

namespace loaderscope::inline datasets {

/// Flattens rows of a batch that has passed Validate(). That checks the sizes of buffers but not the offsets and
/// indices in them. Those are checked here, as they are used, so that a bad one spoils only its own row.
void packArrowRows(const arrow::RecordBatch& batch, std::int64_t first, std::int64_t count, Packer& rows);

}  // namespace loaderscope::inline datasets
