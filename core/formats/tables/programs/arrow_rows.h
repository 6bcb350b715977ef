#pragma once

#include "core/formats/tables/reader_protocol.h"

#include <arrow/type_fwd.h>

namespace loaderscope {

/// Flattens rows of a batch that has passed Validate(). That checks the sizes of buffers but not the offsets and
/// indices in them. Those are checked here, as they are used, so that a bad one spoils only its own row.
void packArrowRows(const arrow::RecordBatch& batch, std::int64_t first, std::int64_t count, Packer& rows);

}  // namespace loaderscope
