#pragma once

#include "core/datasets/sample.h"

namespace loaderscope::inline datasets {

/// Where one field lies in a row of an array, and how it is encoded.
struct ArrayColumn {
    std::string name;
    DType dtype = DType::None;
    Shape shape;
    std::uint64_t offsetBytes = 0;
    std::uint64_t count = 0;
    std::uint64_t itemBytes = 0;
    bool isBigEndian = false;
    bool isZeroPadded = false;  ///< Of text and bytes: zeros at the end are not part of the value.
};

/// An array as rows along its first axis.
struct ArrayLayout {
    std::uint64_t dataOffsetBytes = 0;
    std::uint64_t rows = 0;
    std::uint64_t rowBytes = 0;
    std::vector<ArrayColumn> columns;

    bool isFortranOrder = false;  ///< Only where that differs from C order. The next two matter only then.
    Shape rowShape;
    std::uint64_t itemBytes = 0;

    /// Lengthens each row by a column of numbers. Fails past the limit on a sample's size.
    Result<void> addColumn(std::string name, DType dtype, Shape shape, bool isBigEndian = false);
    /// Fails if no file could hold that many.
    Result<void> setRows(std::uint64_t declared);
    /// The fields of one row, given its items in C order.
    std::vector<Field> decodeRow(ByteSpan row) const;
};

}  // namespace loaderscope::inline datasets
