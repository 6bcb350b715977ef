#include "core/datasets/formats/tables/caffe_messages.h"

#include "core/base/units.h"
#include "core/datasets/formats/tables/protocol/field_list.h"

#include <fmt/format.h>
#include <protozero/pbf_reader.hpp>

// Nothing says which message an LMDB value holds, so a field that the message does not have rules it out.

namespace loaderscope::inline datasets {
namespace {

using Wire = protozero::pbf_wire_type;
using Decoded = std::optional<Result<std::vector<Field>>>;

constexpr std::uint32_t caffeTag(std::uint32_t number, Wire wire) {
    return protozero::tag_and_type(number, wire);
}

void appendView(Bytes& bytes, protozero::data_view view) {
    const ByteSpan added = asBytes({view.data(), view.size()});
    bytes.insert(bytes.end(), added.begin(), added.end());
}

template <class T> void appendValue(Bytes& bytes, T value) {
    appendView(bytes, {reinterpret_cast<const char*>(&value), sizeof value});
}

Result<void> requireFilledShape(const Field& field, std::string_view message) {
    const std::uint64_t held = isNumeric(field.dtype) ? field.data.size() : field.ends.size();
    if (byteCount(field.shape, field.dtype) == held) return {};
    return fail({.cause = fmt::format("the {} declares the shape {}, but holds {}", message, formatShape(field.shape),
                                      formatCount(held / elementBytes(field.dtype), "value")),
                 .fix = "write this database again, or leave this sample out",
                 .kind = ErrorKind::Damaged});
}

Decoded decodeDatum(protozero::pbf_reader datum) {
    Shape shape(3, -1);
    std::optional<protozero::data_view> data;
    Bytes floats;
    std::optional<std::int32_t> label;
    bool isEncoded = false;
    while (datum.next()) {
        switch (datum.tag_and_type()) {
        case caffeTag(1, Wire::varint): shape[0] = datum.get_int32(); break;
        case caffeTag(2, Wire::varint): shape[1] = datum.get_int32(); break;
        case caffeTag(3, Wire::varint): shape[2] = datum.get_int32(); break;
        case caffeTag(4, Wire::length_delimited): data = datum.get_view(); break;
        case caffeTag(5, Wire::varint): label = datum.get_int32(); break;
        case caffeTag(6, Wire::fixed32): appendValue(floats, datum.get_fixed32()); break;
        case caffeTag(6, Wire::length_delimited): appendView(floats, datum.get_view()); break;
        // protozero's get_bool() reads its byte before it checks that there is one.
        case caffeTag(7, Wire::varint): isEncoded = datum.get_uint64() != 0; break;
        default: return std::nullopt;
        }
    }
    const bool hasShape = shape[0] >= 0 && shape[1] >= 0 && shape[2] >= 0;
    if (isEncoded ? !data : !hasShape || (!data && floats.empty())) return std::nullopt;

    Field values{.name = "data", .dtype = DType::Float32, .shape = shape};
    if (data && (isEncoded || !data->empty() || floats.empty())) {
        values.dtype = DType::UInt8;
        appendView(values.data, *data);
    } else {
        values.data = std::move(floats);
    }
    if (isEncoded) values = bytesField("data", std::move(values.data));
    if (auto filled = requireFilledShape(values, "Datum"); !filled) return fail(std::move(filled.error()));
    std::vector<Field> fields;
    fields.push_back(std::move(values));
    fields.push_back(numberField("label", {}, std::vector{label.value_or(0)}));
    return fields;
}

/// TensorProto's types by number. Those narrower than 32 bits, but for the third, are stored in the list of int32.
constexpr std::array caffe2Types{DType::Float32, DType::Float32, DType::Int32,   DType::UInt8,  DType::Bytes,
                                 DType::Bool,    DType::UInt8,   DType::Int8,    DType::UInt16, DType::Int16,
                                 DType::Int64,   DType::None,    DType::Float16, DType::Float64};

std::optional<Field> decodeTensorProto(protozero::pbf_reader tensor) {
    Field field{.dtype = DType::Float32};
    // The type may follow the values.
    for (protozero::pbf_reader types = tensor; types.next(2, Wire::varint);) {
        const std::uint64_t type = types.get_uint64();
        field.dtype = type < caffe2Types.size() ? caffe2Types[type] : DType::None;
    }
    if (field.dtype == DType::None) return std::nullopt;
    const bool isText = field.dtype == DType::Bytes;
    const bool isReal = field.dtype == DType::Float32 || field.dtype == DType::Float64;
    const auto appendInteger = [&](std::int64_t value) {
        appendView(field.data, {reinterpret_cast<const char*>(&value), elementBytes(field.dtype)});
    };
    bool hasValues = false;
    while (tensor.next()) {
        const std::uint32_t number = tensor.tag();
        const bool isInteger = number == 4 || number == 10;
        const bool holdsValues = isInteger || number == 3 || number == 5 || number == 6 || number == 9;
        if (holdsValues && (isText != (number == 6) || isReal != (number == 3 || number == 9))) return std::nullopt;
        hasValues |= holdsValues;
        switch (tensor.tag_and_type()) {
        case caffeTag(1, Wire::varint): field.shape.push_back(tensor.get_int64()); break;
        case caffeTag(1, Wire::length_delimited):
            for (const std::int64_t extent : tensor.get_packed_int64()) field.shape.push_back(extent);
            break;
        case caffeTag(3, Wire::fixed32): appendValue(field.data, tensor.get_fixed32()); break;
        case caffeTag(9, Wire::fixed64): appendValue(field.data, tensor.get_fixed64()); break;
        case caffeTag(3, Wire::length_delimited):
        case caffeTag(5, Wire::length_delimited):
        case caffeTag(9, Wire::length_delimited): appendView(field.data, tensor.get_view()); break;
        case caffeTag(4, Wire::varint):
        case caffeTag(10, Wire::varint): appendInteger(tensor.get_int64()); break;
        case caffeTag(4, Wire::length_delimited):
        case caffeTag(10, Wire::length_delimited):
            for (const std::int64_t value : tensor.get_packed_int64()) appendInteger(value);
            break;
        case caffeTag(6, Wire::length_delimited):
            appendView(field.data, tensor.get_view());
            field.ends.push_back(field.data.size());
            break;
        case caffeTag(2, Wire::varint):
        case caffeTag(7, Wire::length_delimited):  // Its name.
        case caffeTag(8, Wire::length_delimited):  // Its device.
            tensor.skip();
            break;
        default: return std::nullopt;
        }
    }
    if (!hasValues && field.shape.empty()) return std::nullopt;
    // Writers of several labels leave the shape out.
    const std::uint64_t count = isText ? field.ends.size() : field.data.size() / elementBytes(field.dtype);
    if (field.shape.empty() && count != 1) field.shape = {static_cast<std::int64_t>(count)};
    return field;
}

Decoded decodeTensorProtos(protozero::pbf_reader tensors) {
    FieldList fields;
    Result<void> outcome;
    while (tensors.next()) {
        if (tensors.tag_and_type() != caffeTag(1, Wire::length_delimited)) return std::nullopt;
        auto field = decodeTensorProto(tensors.get_message());
        if (!field) return std::nullopt;
        field->name = fmt::to_string(fields.size());
        if (outcome) outcome = requireFilledShape(*field, "tensor");
        if (outcome) outcome = fields.add(std::move(*field));
    }
    if (!outcome) return fail(std::move(outcome.error()));
    return fields.take();
}

}  // namespace

std::optional<Result<std::vector<Field>>> decodeCaffeMessage(ByteSpan message) {
    if (message.empty()) return std::nullopt;
    const protozero::pbf_reader reader(asText(message).data(), message.size());
    try {
        return message[0] == std::byte{caffeTag(1, Wire::length_delimited)} ? decodeTensorProtos(reader)
                                                                            : decodeDatum(reader);
    } catch (const protozero::exception&) {
        return std::nullopt;
    }
}

}  // namespace loaderscope::inline datasets
