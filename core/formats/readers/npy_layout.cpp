#include "core/formats/readers/npy_layout.h"

#include "core/formats/foreign_files.h"
#include "core/formats/input_limits.h"
#include "core/formats/readers/python_literal.h"
#include "core/formats/shard.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>

namespace loaderscope {
namespace {

using LiteralKind = PythonLiteral::Kind;

tl::unexpected<Error> badNpyHeader(std::string_view detail) {
    return fail({.cause = fmt::format("the npy header is {}", detail),
                 .fix = "download the file or save the array again",
                 .kind = ErrorKind::Damaged,
                 .offsetBytes = 0});
}

tl::unexpected<Error> unsupportedArray(std::string cause, std::string fix) {
    return fail({.cause = std::move(cause), .fix = std::move(fix), .kind = ErrorKind::Unsupported});
}

Result<Shape> shapeFrom(const PythonLiteral& literal) {
    constexpr std::size_t mostAxes = 64;  // As in NumPy.
    if (literal.kind == LiteralKind::Integer && literal.number >= 0) return Shape{literal.number};
    Shape shape;
    for (const PythonLiteral& extent : literal.items)
        if (extent.kind == LiteralKind::Integer && extent.number >= 0) shape.push_back(extent.number);
    if (literal.kind != LiteralKind::Sequence || shape.size() != literal.items.size() || shape.size() > mostAxes)
        return badNpyHeader("damaged: it has an impossible shape");
    return shape;
}

/// From a type string such as "<f4". Dates and durations are read as their counts of units.
Result<NpyColumn> scalarColumn(std::string_view type) {
    const std::string whole(type);
    NpyColumn column{.isBigEndian = type.starts_with('>')};
    type.remove_prefix(std::min(type.find_first_not_of("<>|="), type.size()));
    if (type.starts_with('O')) {
        return unsupportedArray("the array holds Python objects in a pickle, which could run code if it were loaded",
                                "save it with a numeric or fixed-width string dtype");
    }
    std::uint32_t size = 0;
    if (type.size() >= 2 && std::from_chars(type.begin() + 1, type.end(), size).ec == std::errc{}) {
        const auto number = [&](std::string_view family) {
            return dtypeNamed(fmt::format("{}{}", family, std::uint64_t{size} * 8)).value_or(DType::None);
        };
        switch (type[0]) {
        case 'b': column.dtype = size == 1 ? DType::Bool : DType::None; break;
        case 'i':
        case 'm':
        case 'M': column.dtype = number("int"); break;
        case 'u': column.dtype = number("uint"); break;
        case 'f': column.dtype = number("float"); break;
        case 'c': column.dtype = number("complex"); break;
        case 'S':
        case 'V': column.dtype = DType::Bytes; break;
        case 'U': column.dtype = DType::String; break;
        default: break;
        }
    }
    if (column.dtype == DType::None)
        return unsupportedArray(fmt::format("the dtype '{}' is not supported", whole),
                                "save the array with another dtype");
    column.itemBytes = std::uint64_t{size} * (column.dtype == DType::String ? sizeof(char32_t) : 1);
    column.isZeroPadded = type[0] != 'V';
    return column;
}

/// Flattens a dtype into columns. Structs give a column for each member, and arrays of structs one for each position.
class ColumnBuilder {
public:
    Result<void> add(const std::string& name, const PythonLiteral& type, const Shape& shape) {
        // Names repeat their parents', so they are bounded as a whole too.
        nameBytes_ += name.size();
        if (++parts_ > limits::fieldsPerSample || nameBytes_ > 16 * limits::npyHeaderBytes) {
            return unsupportedArray(fmt::format("a row has over {}", formatCount(limits::fieldsPerSample, "field")),
                                    "save each member of the dtype as an array of its own");
        }
        if (type.kind == LiteralKind::String) return addScalars(name, type.text, shape);
        if (type.kind != LiteralKind::Sequence) return badNpyHeader("damaged: it has an impossible dtype");
        if (shape.empty()) return addMembers(name, type);
        const Shape inner(shape.begin() + 1, shape.end());
        for (std::int64_t position = 0; position < shape[0]; ++position)
            LS_TRY(add(fmt::format("{}.{}", name, position), type, inner));
        return {};
    }

    std::uint64_t rowBytes() const { return rowBytes_; }
    std::vector<NpyColumn> takeColumns() { return std::move(columns_); }

private:
    Result<void> addScalars(const std::string& name, std::string_view type, const Shape& shape) {
        LS_ASSIGN(NpyColumn column, scalarColumn(type));
        LS_ASSIGN(column.count, elementCount(shape));
        // A string costs its end offset even when it is empty. Clamping keeps the product within 64 bits.
        const std::uint64_t costPerItem = column.itemBytes + (isNumeric(column.dtype) ? 0 : sizeof(std::uint64_t));
        costBytes_ += std::min(column.count, (std::uint64_t{1} << 62) / costPerItem) * costPerItem;
        LS_TRY(requireReadableSize("a row", costBytes_));
        column.name = name;
        column.shape = shape;
        column.offsetBytes = std::exchange(rowBytes_, rowBytes_ + column.count * column.itemBytes);
        // A nameless member of raw bytes only aligns the next.
        if (!name.ends_with('.') || column.isZeroPadded) columns_.push_back(std::move(column));
        return {};
    }

    /// Each member is (name, dtype) or (name, dtype, shape), where the name may be (title, name).
    Result<void> addMembers(const std::string& name, const PythonLiteral& type) {
        for (const PythonLiteral& member : type.items) {
            if (member.items.size() != 2 && member.items.size() != 3)
                return badNpyHeader("damaged: it has an impossible dtype");
            const PythonLiteral& label = member.items[0].items.empty() ? member.items[0] : member.items[0].items.back();
            LS_ASSIGN(const Shape shape, member.items.size() == 3 ? shapeFrom(member.items[2]) : Shape{});
            LS_TRY(add(fmt::format("{}.{}", name, label.text), member.items[1], shape));
        }
        return {};
    }

    std::vector<NpyColumn> columns_;
    std::uint64_t rowBytes_ = 0;
    std::uint64_t costBytes_ = 0;
    std::uint64_t nameBytes_ = 0;
    std::uint64_t parts_ = 0;
};

Result<NpyLayout> layoutFrom(const PythonLiteral& header) {
    const PythonLiteral* type = header.find("descr");
    const PythonLiteral* order = header.find("fortran_order");
    const PythonLiteral* extents = header.find("shape");
    if (!type || !extents || !order || order->kind != LiteralKind::Boolean)
        return badNpyHeader("damaged: it lacks the dtype, the order or the shape");
    LS_ASSIGN(const Shape shape, shapeFrom(*extents));

    NpyLayout layout{.rowShape = Shape(shape.begin() + (shape.empty() ? 0 : 1), shape.end())};
    ColumnBuilder builder;
    LS_TRY(builder.add("data", *type, layout.rowShape));
    if (shape.empty())
        return unsupportedArray("the array is a single value, with no axis of samples",
                                "save it with at least one axis");
    LS_ASSIGN(const std::uint64_t itemsPerRow, elementCount(layout.rowShape));
    layout.rows = shape[0];
    layout.rowBytes = builder.rowBytes();
    layout.itemBytes = itemsPerRow == 0 ? 0 : layout.rowBytes / itemsPerRow;
    layout.isFortranOrder = order->number != 0 && itemsPerRow > 1 && layout.rowBytes != 0;
    layout.columns = builder.takeColumns();
    const std::uint64_t mostRows =
        layout.rowBytes == 0 ? limits::npyEmptyRows : (std::uint64_t{1} << 62) / layout.rowBytes;
    if (layout.rows > mostRows) {
        return badNpyHeader(fmt::format("damaged: it declares {} of {}", formatCount(layout.rows, "row"),
                                        formatCount(layout.rowBytes, "byte")));
    }
    return layout;
}

void reverseEach(Bytes& bytes, std::size_t width) {
    for (std::byte* unit = bytes.data(); unit != bytes.data() + bytes.size(); unit += width)
        std::reverse(unit, unit + width);
}

Field decodeColumn(const NpyColumn& column, ByteSpan row) {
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

Result<NpyLayout> readNpyLayout(const ReadAt& input) {
    Bytes start(512);
    LS_ASSIGN(const std::size_t startBytes, input(0, start));
    start.resize(startBytes);
    if (const auto placeholder = explainPlaceholder(start)) return fail(*placeholder);
    if (!npySignature.starts_with(asText(start).substr(0, npySignature.size()))) return badNpyHeader("missing");
    if (start.size() < 12) return badNpyHeader("truncated");

    const int version = std::to_integer<int>(start[6]);
    if (version < 1 || version > 3) return badNpyHeader(fmt::format("of version {}, where 1 to 3 are known", version));
    const std::uint64_t textOffset = version == 1 ? 10 : 12;
    const std::uint64_t textBytes =
        version == 1 ? loadUnaligned<std::uint16_t>(&start[8]) : loadUnaligned<std::uint32_t>(&start[8]);
    if (textBytes > limits::npyHeaderBytes) {
        return badNpyHeader(fmt::format("declared as {}, over the limit of {}", formatBytes(textBytes),
                                        formatBytes(limits::npyHeaderBytes)));
    }
    Bytes text(textBytes);
    LS_ASSIGN(const std::size_t readBytes, input(textOffset, text));
    if (readBytes < textBytes) return badNpyHeader("truncated");
    const auto header = parsePythonLiteral(asText(text), version < 3);
    if (!header) return badNpyHeader("damaged: it does not parse");
    LS_ASSIGN(NpyLayout layout, layoutFrom(*header));
    layout.dataOffsetBytes = textOffset + textBytes;
    return layout;
}

std::vector<Field> decodeNpyRow(const NpyLayout& layout, ByteSpan row) {
    std::vector<Field> fields;
    fields.reserve(layout.columns.size());
    for (const NpyColumn& column : layout.columns) fields.push_back(decodeColumn(column, row));
    return fields;
}

}  // namespace loaderscope
