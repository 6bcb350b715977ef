#include "core/datasets/formats/tables/programs/arrow_rows.h"

#include "core/datasets/formats/tables/programs/reader_main.h"
#include "core/datasets/formats/tables/protocol/field_list.h"
#include "core/datasets/input_limits.h"

#include <arrow/array/data.h>
#include <arrow/extension/fixed_shape_tensor.h>
#include <arrow/record_batch.h>
#include <arrow/util/decimal.h>
#include <arrow/util/ree_util.h>
#include <arrow/util/utf8.h>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

using arrow::ArrayData;
using Type = arrow::Type;

template <class T> const T& typeAs(const arrow::DataType& type) {
    return static_cast<const T&>(type);
}

const arrow::DataType& storageOf(const arrow::DataType& type) {
    return type.id() == Type::EXTENSION ? storageOf(*typeAs<arrow::ExtensionType>(type).storage_type()) : type;
}

/// None for a type that is not one number or string. Dates and times are the integers that they are stored as.
DType dtypeOfArrow(const arrow::DataType& type) {
    switch (type.id()) {
    case Type::BOOL: return DType::Bool;
    case Type::INT8: return DType::Int8;
    case Type::INT16: return DType::Int16;
    case Type::INT32:
    case Type::DATE32:
    case Type::TIME32:
    case Type::INTERVAL_MONTHS: return DType::Int32;
    case Type::INT64:
    case Type::DATE64:
    case Type::TIME64:
    case Type::TIMESTAMP:
    case Type::DURATION: return DType::Int64;
    case Type::UINT8: return DType::UInt8;
    case Type::UINT16: return DType::UInt16;
    case Type::UINT32: return DType::UInt32;
    case Type::UINT64: return DType::UInt64;
    case Type::HALF_FLOAT: return DType::Float16;
    case Type::FLOAT: return DType::Float32;
    case Type::DOUBLE: return DType::Float64;
    case Type::STRING:
    case Type::LARGE_STRING:
    case Type::STRING_VIEW: return DType::String;
    case Type::BINARY:
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW:
    case Type::FIXED_SIZE_BINARY:
    case Type::INTERVAL_DAY_TIME:
    case Type::INTERVAL_MONTH_DAY_NANO: return DType::Bytes;
    case Type::DICTIONARY: return dtypeOfArrow(*typeAs<arrow::DictionaryType>(type).value_type());
    case Type::EXTENSION: return dtypeOfArrow(storageOf(type));
    default: return arrow::is_decimal(type.id()) ? DType::String : DType::None;
    }
}

bool bitAt(const ArrayData& array, int buffer, std::int64_t position) {
    return arrow::bit_util::GetBit(array.buffers[buffer]->data(), array.offset + position);
}

bool isNullAt(const ArrayData& array, std::int64_t position) {
    return !array.buffers.empty() && array.buffers[0] && !bitAt(array, 0, position);
}

ByteSpan fixedWidthValues(const ArrayData& array, int buffer, std::size_t width, std::int64_t first,
                          std::int64_t count = 1) {
    if (count == 0 || width == 0) return {};
    return {array.buffers[buffer]->data_as<std::byte>() + (array.offset + first) * width, count * width};
}

/// An offset, a size or an index. One of 64 bits that no signed integer holds comes out negative, and so out of range.
std::int64_t integerAt(const ArrayData& array, int buffer, std::size_t width, std::int64_t position,
                       bool isSigned = true) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, fixedWidthValues(array, buffer, width, position).data(), width);
    const auto unused = static_cast<int>(64 - 8 * width);
    return isSigned ? static_cast<std::int64_t>(bits << unused) >> unused : static_cast<std::int64_t>(bits);
}

struct Range {
    std::int64_t first;
    std::int64_t count;

    bool isWithin(std::int64_t size) const {
        return first >= 0 && count >= 0 && first <= size && count <= size - first;
    }
};

Range rangeBetweenOffsets(const ArrayData& array, std::size_t width, std::int64_t position) {
    const std::int64_t first = integerAt(array, 1, width, position);
    const std::int64_t end = integerAt(array, 1, width, position + 1);
    return {first, first < 0 || end < first ? -1 : end - first};
}

tl::unexpected<Error> outOfRange(const std::string& name) {
    return fail(damagedFile(fmt::format("an offset or index in the column {} is damaged", name)));
}

std::string decimalText(const arrow::DataType& type, ByteSpan stored) {
    std::uint8_t widened[32];
    std::memset(widened, stored.back() >= std::byte{0x80} ? 0xFF : 0, sizeof widened);
    std::memcpy(widened, stored.data(), stored.size());
    return arrow::Decimal256(widened).ToString(typeAs<arrow::DecimalType>(type).scale());
}

class RowFlattener {
public:
    Result<void> add(const ArrayData& array, std::int64_t position, const std::string& name) {
        if (!Range{position, 1}.isWithin(array.length)) return outOfRange(name);
        const arrow::DataType& type = storageOf(*array.type);
        if (type.id() == Type::NA || isNullAt(array, position)) return fields_.add(nullField(name));
        switch (type.id()) {
        case Type::STRUCT: return addMembers(array, type, position, name);
        case Type::DICTIONARY: {
            const arrow::DataType& index = *typeAs<arrow::DictionaryType>(type).index_type();
            return add(*array.dictionary,
                       integerAt(array, 1, index.byte_width(), position, arrow::is_signed_integer(index.id())), name);
        }
        case Type::LIST:
        case Type::MAP: return addList(array, rangeBetweenOffsets(array, 4, position), name);
        case Type::LARGE_LIST: return addList(array, rangeBetweenOffsets(array, 8, position), name);
        case Type::LIST_VIEW:
        case Type::LARGE_LIST_VIEW: {
            const std::size_t width = type.id() == Type::LIST_VIEW ? 4 : 8;
            return addList(array, {integerAt(array, 1, width, position), integerAt(array, 2, width, position)}, name);
        }
        case Type::FIXED_SIZE_LIST: {
            const std::int64_t size = typeAs<arrow::FixedSizeListType>(type).list_size();
            return addList(array, {(array.offset + position) * size, size}, name);
        }
        case Type::SPARSE_UNION:
        case Type::DENSE_UNION: return addChoice(array, typeAs<arrow::UnionType>(type), position, name);
        case Type::RUN_END_ENCODED:
            return add(*array.child_data[1], arrow::ree_util::FindPhysicalIndex(array, position, array.offset), name);
        default: return addLeaf(array, type, position, name);
        }
    }

    Result<std::vector<Field>> take() { return fields_.take(); }

private:
    static std::string extensionOf(const ArrayData& array) {
        return array.type->id() == Type::EXTENSION ? typeAs<arrow::ExtensionType>(*array.type).extension_name() : "";
    }

    Result<void> addMembers(const ArrayData& array, const arrow::DataType& type, std::int64_t position,
                            const std::string& name) {
        for (int member = 0; member < type.num_fields(); ++member)
            LS_TRY(
                add(*array.child_data[member], array.offset + position, memberName(name, type.field(member)->name())));
        return {};
    }

    Result<void> addChoice(const ArrayData& array, const arrow::UnionType& type, std::int64_t position,
                           const std::string& name) {
        const std::int64_t code = integerAt(array, 1, 1, position);
        const int child = code < 0 ? -1 : type.child_ids()[code];
        if (child < 0) return outOfRange(name);
        const bool isDense = type.id() == Type::DENSE_UNION;
        return add(*array.child_data[child], isDense ? integerAt(array, 2, 4, position) : array.offset + position,
                   name);
    }

    static bool hasNulls(const ArrayData& array, Range range) {
        for (std::int64_t at = 0; array.buffers[0] && at < range.count; ++at)
            if (!bitAt(array, 0, range.first + at)) return true;
        return false;
    }

    Result<void> addList(const ArrayData& list, Range range, const std::string& name) {
        const ArrayData& elements = *list.child_data[0];
        if (!range.isWithin(elements.length)) return outOfRange(name);
        const DType dtype = dtypeOfArrow(*elements.type);
        if (range.count == 0) return dtype == DType::None ? Result<void>() : fields_.add({name, dtype, {0}});
        if (isNumeric(dtype) && storageOf(*elements.type).id() != Type::DICTIONARY && !hasNulls(elements, range)) {
            Shape shape{range.count};
            if (extensionOf(list) == "arrow.fixed_shape_tensor")
                shape = typeAs<arrow::extension::FixedShapeTensorType>(*list.type).shape();
            return addNumbers(elements, range, {name, dtype, std::move(shape)});
        }
        const std::size_t first = fields_.size();
        for (std::int64_t at = 0; at < range.count; ++at) {
            LS_TRY(fields_.spend(16));  // Even an element that gives no field takes time.
            LS_TRY(add(elements, range.first + at, memberName(name, at)));
        }
        fields_.closeList(name, first, range.count, FieldList::Mixing::Exact);
        return {};
    }

    Result<void> addNumbers(const ArrayData& array, Range range, Field field) {
        const std::size_t width = elementBytes(field.dtype);
        if (range.count * width > limits::sampleBytes) return fields_.spend(range.count * width);
        if (field.dtype == DType::Bool) {
            for (std::int64_t at = 0; at < range.count; ++at)
                field.data.push_back(std::byte{bitAt(array, 1, range.first + at)});
        } else {
            const ByteSpan values = fixedWidthValues(array, 1, width, range.first, range.count);
            field.data.assign(values.begin(), values.end());
        }
        return fields_.add(std::move(field));
    }

    static std::optional<ByteSpan> bytesIn(const ArrayData& array, std::int64_t buffer, Range range) {
        if (range.count == 0) return ByteSpan();
        if (buffer < 2 || buffer >= std::ssize(array.buffers) || !array.buffers[buffer] ||
            !range.isWithin(array.buffers[buffer]->size()))
            return std::nullopt;
        return ByteSpan(array.buffers[buffer]->data_as<std::byte>() + range.first, range.count);
    }

    static std::optional<ByteSpan> stringAt(const ArrayData& array, const arrow::DataType& type,
                                            std::int64_t position) {
        if (arrow::is_base_binary_like(type.id()))
            return bytesIn(array, 2, rangeBetweenOffsets(array, arrow::offset_bit_width(type.id()) / 8, position));
        if (!arrow::is_binary_view_like(type.id())) return fixedWidthValues(array, 1, type.byte_width(), position);
        // A view is a size, then up to twelve bytes; or a size, four bytes, a buffer's number and an offset.
        const ByteSpan view = fixedWidthValues(array, 1, 16, position);
        const auto size = loadUnaligned<std::int32_t>(view.data());
        if (size >= 0 && size <= 12) return view.subspan(4, size);
        return bytesIn(array, std::int64_t{2} + loadUnaligned<std::int32_t>(&view[8]),
                       {loadUnaligned<std::int32_t>(&view[12]), size});
    }

    Result<void> addLeaf(const ArrayData& array, const arrow::DataType& type, std::int64_t position,
                         const std::string& name) {
        const DType dtype = dtypeOfArrow(type);
        if (dtype == DType::None) {
            return fail(
                {.cause = fmt::format("the column {} has the type {}, which is not supported", name, type.name()),
                 .fix = "write the file without it",
                 .kind = ErrorKind::Unsupported});
        }
        if (isNumeric(dtype)) return addNumbers(array, {position, 1}, {name, dtype});
        const auto bytes = stringAt(array, type, position);
        if (!bytes) return outOfRange(name);
        if (bytes->size() > limits::sampleBytes) return fields_.spend(bytes->size());
        if (arrow::is_decimal(type.id())) return fields_.add(stringField(name, decimalText(type, *bytes)));
        if (dtype == DType::String && !bytes->empty() && !arrow::util::ValidateUTF8(asText(*bytes)))
            return fail(damagedFile(fmt::format("the text in the column {} is not UTF-8", name)));
        Field field = stringField(name, asText(*bytes));
        field.dtype = dtype;
        field.isJson = extensionOf(array) == "arrow.json";
        return fields_.add(std::move(field));
    }

    FieldList fields_;
};

}  // namespace

void packArrowRows(const arrow::RecordBatch& batch, std::int64_t first, std::int64_t count, Packer& rows) {
    arrow::util::InitializeUTF8();
    std::vector<std::string> names = batch.schema()->field_names();
    makeNamesUnique(names);
    const arrow::ArrayDataVector& columns = batch.column_data();
    const auto flatten = [&](std::int64_t row) -> Result<std::vector<Field>> {
        RowFlattener flattener;
        for (std::size_t column = 0; column < names.size(); ++column)
            LS_TRY(flattener.add(*columns[column], row, names[column]));
        return flattener.take();
    };
    allowWork(limits::sampleBytes);
    for (std::int64_t row = first; row < first + count; ++row) rows.addRow(flatten(row));
}

}  // namespace loaderscope::inline datasets
