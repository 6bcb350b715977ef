#pragma once

#include "core/datasets/formats/tables/programs/reader_main.h"

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace loaderscope::inline datasets {

OpenedFile openParquetFile(const std::string& path);
/// Either kind: a stream, or a file with a footer.
OpenedFile openArrowFile(const std::string& path);

/// The status as an error whose cause starts with `cause`.
Result<void> requireOk(const arrow::Status& status, std::string_view cause);

template <class T> Result<T> requireOk(arrow::Result<T> result, std::string_view cause) {
    LS_TRY(requireOk(result.status(), cause));
    return std::move(result).ValueUnsafe();
}

std::string huggingFaceEntry(const arrow::KeyValueMetadata* metadata);

}  // namespace loaderscope::inline datasets
