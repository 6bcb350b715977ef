#pragma once

#include "core/datasets/formats/array_layout.h"
#include "core/datasets/formats/format.h"
#include "core/datasets/io/stored_file.h"

namespace loaderscope::inline datasets {

/// An array in a file. Any thread may read its rows, once it is measured.
class StoredArray {
public:
    StoredArray(StoredFile file, ArrayLayout layout, ReadCaches& caches);

    const StoredFile& file() const { return file_; }
    const ArrayLayout& layout() const { return layout_; }
    std::uint64_t offsetOf(std::uint64_t row) const;

    /// Takes the size of what file() holds. Returns the problem if that is more or less than the array.
    std::optional<Error> measure(std::uint64_t fileBytes);
    std::uint64_t wholeRows() const { return wholeRows_; }
    /// The start of the row, in C order.
    Result<void> readRow(std::uint64_t row, std::span<std::byte> into) const;

private:
    std::uint64_t rowStrideBytes() const { return layout_.isFortranOrder ? layout_.itemBytes : layout_.rowBytes; }
    Result<Bytes> readBand(std::uint64_t firstRow, std::uint64_t rows) const;

    StoredFile file_;
    ArrayLayout layout_;
    ReadCaches* caches_;
    std::uint64_t wholeRows_ = 0;
};

/// A shard whose sample i is row i of each of its arrays.
class ArrayShard : public Shard {
public:
    explicit ArrayShard(std::vector<StoredArray> arrays) : arrays_(std::move(arrays)) {}

    Result<std::vector<Field>> read(std::uint64_t sample) const override;
    SampleOrigin locate(std::uint64_t sample) const override;
    /// The rows, back to back.
    Result<Bytes> readStored(std::uint64_t sample, std::uint64_t limitBytes) const override;
    Result<std::vector<StoredRange>> framing(std::uint64_t sample) const override;

    /// Whether the samples of both have the same fields, types and shapes.
    bool isLike(const ArrayShard& other) const;

protected:
    std::span<StoredArray> arrays() { return arrays_; }
    /// Of the samples that every array holds whole.
    std::uint64_t wholeSamples() const;

private:
    std::uint64_t sampleBytes() const;

    std::vector<StoredArray> arrays_;
};

/// One array that fills an uncompressed file.
class PlainArrayShard : public ArrayShard {
public:
    PlainArrayShard(const DataFile& file, ArrayLayout layout, ReadCaches& caches);
    std::vector<Error> index(const Publish& publish, const std::stop_token& stop) override;

private:
    std::uint64_t fileBytes_;
};

using OpenedArrays = Result<std::unique_ptr<ArrayShard>>;
/// A shard for each file. One that does not open is a problem, unless none does. Refuses shards that are not alike.
Result<OpenedShards> openArrayFiles(const DatasetLocation& source,
                                    const std::function<OpenedArrays(const DataFile&, OpenedShards&)>& open);

}  // namespace loaderscope::inline datasets
