#include "core/datasets/survey/chart_memory.h"

#include <new>
#include <zstd.h>

namespace loaderscope::inline datasets {
namespace {

/// With buffers of the right size, zstd fails only for want of memory.
std::size_t sizeFromZstd(std::size_t result) {
    if (ZSTD_isError(result)) throw std::bad_alloc();
    return result;
}

}  // namespace

ChartMemory::ChartMemory(std::size_t columns, std::uint64_t mostBytes)
    : mostBytes_(mostBytes), growing_(columns * rowsPerBlock), unpacked_(growing_.size()) {}

void ChartMemory::append(std::span<const double> row) {
    if (bytes_ >= mostBytes_) return;
    for (std::size_t column = 0; column < row.size(); ++column)
        growing_[column * rowsPerBlock + rows_ % rowsPerBlock] = row[column];
    if (++rows_ % rowsPerBlock != 0) return;
    const ByteSpan plain = std::as_bytes(std::span(growing_));
    Bytes packed(ZSTD_compressBound(plain.size()));
    packed.resize(sizeFromZstd(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1)));
    bytes_ += packed.size();
    blocks_.emplace_back(packed.begin(), packed.end());
}

bool ChartMemory::recall(std::uint64_t index, std::span<double> row) {
    if (index >= rows_) return false;
    const std::uint64_t block = index / rowsPerBlock;
    if (block < blocks_.size() && block != unpackedBlock_) {
        sizeFromZstd(ZSTD_decompress(unpacked_.data(), unpacked_.size() * sizeof(double), blocks_[block].data(),
                                     blocks_[block].size()));
        unpackedBlock_ = block;
    }
    const std::vector<double>& values = block < blocks_.size() ? unpacked_ : growing_;
    for (std::size_t column = 0; column < row.size(); ++column)
        row[column] = values[column * rowsPerBlock + index % rowsPerBlock];
    return true;
}

}  // namespace loaderscope::inline datasets
