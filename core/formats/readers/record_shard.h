#pragma once

#include "core/formats/format.h"
#include "core/formats/readers/record_scanner.h"

namespace loaderscope {

/// A shard for each file of records. A file may be one gzip or zlib stream.
Contents openRecordFiles(const RecordFraming& framing, const Source& source, ReadCaches& caches);

/// Whether the bytes start with a header that the framing accepts.
bool startsWithRecord(const RecordFraming& framing, ByteSpan head);

}  // namespace loaderscope
