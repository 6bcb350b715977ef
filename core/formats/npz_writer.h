#pragma once

#include "core/base/atomic_file.h"
#include "core/base/shape.h"

namespace loaderscope {

/// What comes before the values in an npy file. Bytes and strings are stored as uint8.
std::string npyHeader(DType dtype, const Shape& shape);

/// Writes arrays as numpy.savez does: an uncompressed ZIP64 archive of .npy files.
class NpzWriter {
public:
    explicit NpzWriter(AtomicFile file) : file_(std::move(file)) {}

    /// `values` are in C order. Bytes and strings are stored as uint8.
    Result<void> add(std::string name, DType dtype, const Shape& shape, ByteSpan values);
    /// Only now does the file appear.
    Result<void> commit();

private:
    AtomicFile file_;
    std::uint64_t sizeBytes_ = 0;
    std::uint64_t members_ = 0;
    std::string directory_;
};

}  // namespace loaderscope
