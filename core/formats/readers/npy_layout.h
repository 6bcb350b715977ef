#pragma once

#include "core/formats/io/inflater.h"
#include "core/formats/sample.h"

namespace loaderscope {

/// Where one field lies in a row of an array, and how it is encoded.
struct NpyColumn {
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
struct NpyLayout {
    std::uint64_t dataOffsetBytes = 0;
    std::uint64_t rows = 0;
    Shape rowShape;
    std::uint64_t itemBytes = 0;
    std::uint64_t rowBytes = 0;
    bool isFortranOrder = false;  ///< Only where that differs from C order.
    std::vector<NpyColumn> columns;
};

inline constexpr std::string_view npySignature = "\x93NUMPY";

/// Parses the header at the start of `input`.
Result<NpyLayout> readNpyLayout(const ReadAt& input);

/// The fields of one row, given its items in C order.
std::vector<Field> decodeNpyRow(const NpyLayout& layout, ByteSpan row);

}  // namespace loaderscope
