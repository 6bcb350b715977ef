#pragma once

#include "core/base/bytes.h"

#include <cstdint>

namespace loaderscope::inline datasets {

/// A row of numbers for each sample, compressed, so that a filter on what the charts show need not read the dataset
/// again. It stops taking rows once it is full.
class ChartMemory {
public:
    ChartMemory(std::size_t columns, std::uint64_t mostBytes);

    void append(std::span<const double> row);
    /// Returns false if that row was not kept. Rows are quickest to get in order.
    bool recall(std::uint64_t index, std::span<double> row);

private:
    static constexpr std::uint64_t rowsPerBlock = 4096;

    std::uint64_t mostBytes_;
    std::uint64_t bytes_ = 0;
    std::uint64_t rows_ = 0;
    std::vector<Bytes> blocks_;
    std::vector<double> growing_;  ///< Column by column, like `unpacked_`.
    std::vector<double> unpacked_;
    std::uint64_t unpackedBlock_ = UINT64_MAX;
};

}  // namespace loaderscope::inline datasets
