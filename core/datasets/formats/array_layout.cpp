#include "core/datasets/formats/array_layout.h"

#include "core/base/utf8.h"
#include "core/datasets/formats/python_literal.h"
#include "core/datasets/formats/shard.h"
#include "core/datasets/input_limits.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

void reverseEach(Bytes& bytes, std::size_t width) {
    for (std::byte* unit = bytes.data(); unit != bytes.data() + bytes.size(); unit += width)
        std::reverse(unit, unit + width);
}

Field decodeColumn(const ArrayColumn& column, ByteSpan row) {
    const ByteSpan span = row.subspan(column.offsetBytes, column.count * column.itemBytes);
    Bytes stored(span.begin(), span.end());
    const bool isComplex = column.dtype == DType::Complex64 || column.dtype == DType::Complex128;
    const std::size_t unitBytes =
        column.dtype == DType::String ? sizeof(char32_t) : elementBytes(column.dtype) / (isComplex ? 2 : 1);
    if (column.isBigEndian) reverseEach(stored, unitBytes);

    Field field{.name = column.name, .dtype = column.dtype, .shape = column.shape};
    if (isNumeric(column.dtype)) {
        field.data = std::move(stored);
        return field;
    }
    std::string text;
    for (std::uint64_t item = 0; item < column.count; ++item) {
        std::string_view value = asText(stored).substr(item * column.itemBytes, column.itemBytes);
        if (column.isZeroPadded)
            value = value.substr(0, (value.find_last_not_of('\0') + unitBytes) / unitBytes * unitBytes);
        if (column.dtype == DType::Bytes) {
            text += value;
        } else {
            for (std::size_t at = 0; at < value.size(); at += unitBytes)
                appendUtf8(text, loadUnaligned<char32_t>(&asBytes(value)[at]));
        }
        field.ends.push_back(text.size());
    }
    field.data.assign(asBytes(text).begin(), asBytes(text).end());
    return field;
}

}  // namespace

Result<void> ArrayLayout::addColumn(std::string name, DType dtype, Shape shape, bool isBigEndian) {
    LS_ASSIGN(const std::uint64_t sizeBytes, byteCount(shape, dtype));
    LS_TRY(requireReadableSize("a row", rowBytes + sizeBytes));
    columns.push_back({std::move(name), dtype, std::move(shape), rowBytes, sizeBytes / elementBytes(dtype),
                       elementBytes(dtype), isBigEndian});
    rowBytes += sizeBytes;
    return {};
}

Result<void> ArrayLayout::setRows(std::uint64_t declared) {
    rows = declared;
    if (rows <= (rowBytes == 0 ? limits::npyEmptyRows : (std::uint64_t{1} << 62) / rowBytes)) return {};
    return fail({.cause = fmt::format("the header is damaged: it declares {} of {}", formatCount(rows, "row"),
                                      formatCount(rowBytes, "byte")),
                 .fix = "download or write this file again",
                 .kind = ErrorKind::Damaged,
                 .offsetBytes = 0});
}

std::vector<Field> ArrayLayout::decodeRow(ByteSpan row) const {
    std::vector<Field> fields;
    fields.reserve(columns.size());
    for (const ArrayColumn& column : columns) fields.push_back(decodeColumn(column, row));
    return fields;
}

}  // namespace loaderscope::inline datasets
