#pragma once

#include "core/base/atomic_file.h"
#include "core/base/shape.h"

struct archive;

namespace loaderscope::inline datasets {

/// What comes before the values in an npy file. Bytes and strings are stored as uint8.
std::string npyHeader(DType dtype, const Shape& shape);

/// Writes arrays as numpy.savez does: an uncompressed zip of .npy files.
class NpzWriter {
public:
    explicit NpzWriter(AtomicFile file);
    NpzWriter(const NpzWriter&) = delete;
    ~NpzWriter();

    /// `values` are in C order. Bytes and strings are stored as uint8.
    Result<void> add(std::string name, DType dtype, const Shape& shape, ByteSpan values);
    /// Only now does the file appear.
    Result<void> commit();

private:
    Result<void> check(std::int64_t status) const;

    AtomicFile file_;
    Result<void> written_;  ///< The file's first error, which libarchive knows only as a failed callback.
    archive* zip_;
};

}  // namespace loaderscope::inline datasets
