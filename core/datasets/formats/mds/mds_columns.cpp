#include "core/datasets/formats/mds/mds_columns.h"

#include "core/datasets/formats/tables/protocol/field_list.h"
#include "core/datasets/formats/tables/text_syntax.h"
#include "core/datasets/input_limits.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <simdjson.h>

namespace loaderscope::inline datasets {
namespace {

tl::unexpected<Error> damagedMds(std::string cause) {
    return fail({.cause = std::move(cause), .fix = "download or write this shard again", .kind = ErrorKind::Damaged});
}

/// Takes from the front of some bytes. Past their end it gives zeros and nothing, and remembers that.
class MdsCursor {
public:
    explicit MdsCursor(ByteSpan bytes) : rest_(bytes) {}

    ByteSpan take(std::uint64_t count) {
        isShort_ = isShort_ || count > rest_.size();
        const ByteSpan taken = rest_.first(isShort_ ? 0 : count);
        rest_ = rest_.subspan(taken.size());
        return taken;
    }

    std::uint64_t number(std::size_t sizeBytes = 4) {
        std::uint64_t value = 0;
        std::ranges::copy(take(sizeBytes), std::as_writable_bytes(std::span(&value, 1)).begin());
        return value;
    }

    ByteSpan rest() const { return rest_; }
    bool isShort() const { return isShort_; }

private:
    ByteSpan rest_;
    bool isShort_ = false;
};

Result<Field> mdsNumbers(std::string name, DType dtype, Shape shape, const MdsCursor& values) {
    if (values.isShort() || !isNumeric(dtype) || byteCount(shape, dtype) != values.rest().size())
        return damagedMds(fmt::format("the size of column {} does not fit its type and shape", name));
    return Field{std::move(name), dtype, std::move(shape), {values.rest().begin(), values.rest().end()}};
}

/// The code is the type's bits, plus 1 if it has a sign and 2 if it is a float.
DType mdsTypeOfCode(std::uint64_t code) {
    constexpr std::array kinds{"uint", "int", "float", ""};
    return dtypeNamed(fmt::format("{}{}", kinds[code % 4], code - code % 4)).value_or(DType::None);
}

/// `facts` is what follows "ndarray" in the encoding. Whatever it lacks of ":TYPE:SHAPE" is stored before the values.
Result<Field> decodeMdsArray(std::string name, std::string_view facts, MdsCursor value) {
    const auto takePart = [&](char separator) {
        facts.remove_prefix(std::min<std::size_t>(facts.size(), 1));
        const std::string_view part = facts.substr(0, facts.find(separator));
        facts.remove_prefix(part.size());
        return trimmedText(part);
    };
    const std::string_view type = takePart(':');
    const DType dtype = type.empty() ? mdsTypeOfCode(value.number(1)) : dtypeNamed(type).value_or(DType::None);
    Shape shape;
    if (facts.empty()) {
        const std::uint64_t layout = value.number(1);
        for (std::uint64_t axis = 0; axis < layout / 4; ++axis)
            shape.push_back(static_cast<std::int64_t>(value.number(std::size_t{1} << layout % 4)));
    }
    while (!facts.empty()) {
        const std::string_view extent = takePart(',');
        std::from_chars(extent.begin(), extent.end(), shape.emplace_back(-1));
    }
    return mdsNumbers(std::move(name), dtype, std::move(shape), value);
}

/// Width, height, Pillow's mode and the bare pixels.
Result<Field> decodeMdsPixels(std::string name, MdsCursor value) {
    const auto width = static_cast<std::int64_t>(value.number());
    const auto height = static_cast<std::int64_t>(value.number());
    const std::string_view mode = asText(value.take(value.number()));
    if (mode == "1") return mdsNumbers(std::move(name), DType::UInt8, {height, (width + 7) / 8}, value);
    if (mode == "I" || mode == "F" || mode == "I;16") {
        const DType dtype = mode == "I" ? DType::Int32 : mode == "F" ? DType::Float32 : DType::UInt16;
        return mdsNumbers(std::move(name), dtype, {height, width}, value);
    }
    const std::int64_t channels = mode == "YCbCr" ? 3 : std::ssize(mode);
    return mdsNumbers(std::move(name), DType::UInt8,
                      channels == 1 ? Shape{height, width} : Shape{height, width, channels}, value);
}

/// Of what a list holds, or else empty.
std::string_view mdsElementEncoding(std::string_view encoding) {
    if (encoding == "jpeg_array" || encoding == "jpegarray") return "jpeg";
    return encoding.starts_with("list[") && encoding.ends_with(']') ? encoding.substr(5, encoding.size() - 6) : "";
}

Result<Field> decodeMdsValue(std::string name, std::string_view encoding, ByteSpan value) {
    if (encoding.starts_with("ndarray")) return decodeMdsArray(std::move(name), encoding.substr(7), MdsCursor(value));
    if (encoding == "pil") return decodeMdsPixels(std::move(name), MdsCursor(value));
    if (encoding == "str" || encoding == "json" || encoding.starts_with("str_")) {
        if (!simdjson::validate_utf8(asText(value))) return damagedMds(fmt::format("column {} is not UTF-8", name));
        Field text = stringField(std::move(name), asText(value));
        text.isJson = encoding == "json";
        return text;
    }
    if (const auto dtype = dtypeNamed(encoding == "int" ? "int64" : encoding); dtype && isNumeric(*dtype))
        return mdsNumbers(std::move(name), *dtype, {}, MdsCursor(value));
    // So a pickle is never run.
    return bytesField(std::move(name), {value.begin(), value.end()});
}

Result<void> addMdsList(const std::string& name, std::string_view encoding, MdsCursor value, FieldList& fields) {
    if (encoding.starts_with("list")) value.number();
    const std::uint64_t count = value.number();
    MdsCursor sizes(value.take(4 * count));
    const std::size_t first = fields.size();
    for (std::uint64_t position = 0; position < count && !value.isShort(); ++position) {
        LS_ASSIGN(Field element,
                  decodeMdsValue(memberName(name, position), mdsElementEncoding(encoding), value.take(sizes.number())));
        LS_TRY(fields.add(std::move(element)));
    }
    if (value.isShort() || !value.rest().empty())
        return damagedMds(fmt::format("the sizes in the list of column {} do not add up", name));
    // Each picture is a field of its own, as those of a table's list are.
    if (count == 0) fields.closeList(name, first, 0, FieldList::Mixing::Exact);
    return {};
}

}  // namespace

Result<MdsColumns> MdsColumns::parse(std::string_view json) {
    constexpr std::size_t longestEncoding = 256;
    simdjson::dom::parser parser;
    const std::string text(json);
    const auto root = parser.parse(text);
    simdjson::dom::array names;
    simdjson::dom::array encodings;
    simdjson::dom::array sizes;
    if (root["column_names"].get(names) || root["column_encodings"].get(encodings) || root["column_sizes"].get(sizes) ||
        names.size() != encodings.size() || names.size() != sizes.size() || names.size() > limits::fieldsPerSample)
        return damagedMds("its header does not list the columns' names, encodings and sizes");
    MdsColumns parsed;
    auto encoding = encodings.begin();
    auto size = sizes.begin();
    for (auto name = names.begin(); name != names.end(); ++name, ++encoding, ++size) {
        if (!(*name).is_string() || !(*encoding).is_string() || !((*size).is_null() || (*size).is_uint64()) ||
            (*encoding).get_string_length().value() > longestEncoding)
            return damagedMds("its header has a column whose name, encoding or size is of the wrong type");
        parsed.columns_.push_back({std::string((*name).get_string().value()),
                                   std::string((*encoding).get_string().value()),
                                   (*size).is_null() ? std::nullopt : std::optional((*size).get_uint64().value())});
    }
    return parsed;
}

Result<std::vector<StoredRange>> MdsColumns::label(ByteSpan sample) const {
    MdsCursor values(sample);
    MdsCursor sizes(values.take(4 * std::ranges::count(columns_, std::optional<std::uint64_t>(), &Column::sizeBytes)));
    std::vector<StoredRange> ranges{{RangeRole::Length, "sizes", 0, sizes.rest().size()}};
    for (const Column& column : columns_) {
        const std::uint64_t start = sample.size() - values.rest().size();
        ranges.push_back({RangeRole::Value, column.name, start,
                          values.take(column.sizeBytes ? *column.sizeBytes : sizes.number()).size()});
    }
    if (values.isShort() || !values.rest().empty())
        return damagedMds("the sizes of the sample's columns do not add up to its own");
    return ranges;
}

Result<std::vector<Field>> MdsColumns::decode(ByteSpan sample) const {
    LS_ASSIGN(const std::vector<StoredRange> ranges, label(sample));
    FieldList fields;
    for (std::size_t at = 1; const Column& column : columns_) {
        const ByteSpan value = sample.subspan(ranges[at].offsetBytes, ranges[at].sizeBytes);
        ++at;
        if (!mdsElementEncoding(column.encoding).empty()) {
            LS_TRY(addMdsList(column.name, column.encoding, MdsCursor(value), fields));
            continue;
        }
        LS_ASSIGN(Field field, decodeMdsValue(column.name, column.encoding, value));
        LS_TRY(fields.add(std::move(field)));
    }
    return fields.take();
}

std::map<std::string, Medium> MdsColumns::media() const {
    std::map<std::string, Medium> media;
    for (const Column& column : columns_) {
        const std::string_view element = mdsElementEncoding(column.encoding);
        if (const std::string_view one = element.empty() ? column.encoding : element; one == "jpeg" || one == "png")
            media.emplace(columnOfField(element.empty() ? column.name : memberName(column.name, 0)), Medium::Picture);
    }
    return media;
}

}  // namespace loaderscope::inline datasets
