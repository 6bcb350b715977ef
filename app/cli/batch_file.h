#pragma once

#include "core/datasets/writers/npz_writer.h"
#include "core/engine/loader/loaded_batch.h"

namespace loaderscope::cli {

/// Each field under its name, from whichever device holds it. Numbers whose slots share a shape are one array with a
/// leading batch axis; other values lie flat and back to back. A padded or listed field also gets NAME.shapes, with
/// each sample's own shape as a row.
Result<void> saveBatch(const LoadedBatch& batch, NpzWriter& file);

}  // namespace loaderscope::cli
