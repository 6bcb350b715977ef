#include "core/datasets/formats/npy_header.h"

#include "core/datasets/formats/shard.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/opening/foreign_files.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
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
Result<ArrayColumn> scalarColumn(std::string_view type) {
    const std::string whole(type);
    ArrayColumn column{.isBigEndian = type.starts_with('>')};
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
        if (++parts_ > limits::fieldsPerSample || nameBytes_ > 16 * limits::npyHeaderBytes)
            return fail(tooManyArrayFields());
        if (type.kind == LiteralKind::String) return addScalars(name, type.text, shape);
        if (type.kind != LiteralKind::Sequence) return badNpyHeader("damaged: it has an impossible dtype");
        if (shape.empty()) return addMembers(name, type);
        const Shape inner(shape.begin() + 1, shape.end());
        for (std::int64_t position = 0; position < shape[0]; ++position)
            LS_TRY(add(fmt::format("{}.{}", name, position), type, inner));
        return {};
    }

    std::uint64_t rowBytes() const { return rowBytes_; }
    std::vector<ArrayColumn> takeColumns() { return std::move(columns_); }

private:
    Result<void> addScalars(const std::string& name, std::string_view type, const Shape& shape) {
        LS_ASSIGN(ArrayColumn column, scalarColumn(type));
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

    std::vector<ArrayColumn> columns_;
    std::uint64_t rowBytes_ = 0;
    std::uint64_t costBytes_ = 0;
    std::uint64_t nameBytes_ = 0;
    std::uint64_t parts_ = 0;
};

}  // namespace

Result<NpyHeader> readNpyHeader(const ReadAt& input) {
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
    start.resize(textOffset + textBytes);
    if (startBytes < start.size()) {
        LS_ASSIGN(const std::size_t restBytes, input(startBytes, std::span(start).subspan(startBytes)));
        if (startBytes + restBytes < start.size()) return badNpyHeader("truncated");
    }
    const auto header = parsePythonLiteral(asText(start).substr(textOffset), version < 3);
    if (!header) return badNpyHeader("damaged: it does not parse");
    const PythonLiteral* type = header->find("descr");
    const PythonLiteral* order = header->find("fortran_order");
    const PythonLiteral* extents = header->find("shape");
    if (!type || !extents || !order || order->kind != LiteralKind::Boolean)
        return badNpyHeader("damaged: it lacks the dtype, the order or the shape");
    LS_ASSIGN(Shape shape, shapeFrom(*extents));
    return NpyHeader{*type, std::move(shape), order->number != 0, start.size()};
}

bool holdsPythonObjects(const NpyHeader& header) {
    return header.type.text == "|O" || header.type.text == "O";
}

Result<ArrayLayout> layoutOf(const NpyHeader& header, const std::string& name) {
    const Shape& shape = header.shape;
    ArrayLayout layout{.dataOffsetBytes = header.sizeBytes,
                       .rowShape = Shape(shape.begin() + (shape.empty() ? 0 : 1), shape.end())};
    ColumnBuilder builder;
    LS_TRY(builder.add(name, header.type, layout.rowShape));
    if (shape.empty())
        return unsupportedArray("the array is a single value, with no axis of samples",
                                "save it with at least one axis");
    LS_ASSIGN(const std::uint64_t itemsPerRow, elementCount(layout.rowShape));
    layout.rowBytes = builder.rowBytes();
    layout.itemBytes = itemsPerRow == 0 ? 0 : layout.rowBytes / itemsPerRow;
    layout.isFortranOrder = header.isFortranOrder && itemsPerRow > 1 && layout.rowBytes != 0;
    layout.columns = builder.takeColumns();
    LS_TRY(layout.setRows(shape[0]));
    return layout;
}

Error tooManyArrayFields() {
    return {.cause = fmt::format("a row has over {}", formatCount(limits::fieldsPerSample, "field")),
            .fix = "save each member of the dtype as an array of its own",
            .kind = ErrorKind::Unsupported};
}

}  // namespace loaderscope::inline datasets
