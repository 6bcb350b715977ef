#include "core/datasets/formats/tables/programs/hdf5_values.h"

#include "core/datasets/input_limits.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

std::string nameOfMember(hid_t type, unsigned member) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, member), H5free_memory);
    return name ? name.get() : "";
}

}  // namespace

std::optional<Hdf5Values> Hdf5Values::ofNumber(hid_t storedType) {
    const H5T_class_t typeClass = H5Tget_class(storedType);
    std::size_t exponentBits = 0;
    if (typeClass == H5T_FLOAT) {
        H5Tget_fields(storedType, nullptr, nullptr, &exponentBits, nullptr, nullptr);
        if (H5Tget_size(storedType) > 4) return Hdf5Values(Kind::Number, H5Tcopy(H5T_NATIVE_DOUBLE), DType::Float64);
        if (H5Tget_size(storedType) != 2 || exponentBits != 5)
            return Hdf5Values(Kind::Number, H5Tcopy(H5T_NATIVE_FLOAT), DType::Float32);
        // The library has no native type for these.
        Hdf5Values half(Kind::Number, H5Tcopy(storedType), DType::Float16);
        H5Tset_order(half.memoryType(), H5T_ORDER_LE);
        return half;
    }
    Hdf5Values integer(Kind::Number, H5Tget_native_type(storedType, H5T_DIR_ASCEND));
    const bool isSigned = typeClass != H5T_BITFIELD && H5Tget_sign(storedType) == H5T_SGN_2;
    const auto dtype = dtypeNamed(fmt::format("{}int{}", isSigned ? "" : "u", 8 * integer.sizeBytes_));
    if (!dtype) return std::nullopt;
    const bool isBool = typeClass == H5T_ENUM && integer.sizeBytes_ == 1 && H5Tget_nmembers(storedType) == 2 &&
                        nameOfMember(storedType, 0) == "FALSE" && nameOfMember(storedType, 1) == "TRUE";
    integer.dtype_ = isBool ? DType::Bool : *dtype;
    return integer;
}

std::optional<Hdf5Values> Hdf5Values::ofStruct(hid_t storedType, int depth) {
    std::vector<Hdf5Values> members;
    std::size_t sizeBytes = 0;
    for (int member = 0; member < H5Tget_nmembers(storedType); ++member) {
        auto values = of(Hdf5Id(H5Tget_member_type(storedType, member)).get(), depth + 1);
        if (!values) return std::nullopt;
        values->memberName_ = nameOfMember(storedType, member);
        sizeBytes += values->sizeBytes_;
        members.push_back(std::move(*values));
    }
    if (members.empty()) return std::nullopt;
    Hdf5Values whole(Kind::Struct, H5Tcreate(H5T_COMPOUND, sizeBytes));
    std::size_t offset = 0;
    for (const Hdf5Values& member : members) {
        if (H5Tinsert(whole.memoryType(), member.memberName_.c_str(), offset, member.memoryType()) < 0)
            return std::nullopt;
        offset += member.sizeBytes_;
    }
    // h5py's complex numbers.
    const DType part = members[0].dtype_;
    if (members.size() == 2 && members[0].memberName_ == "r" && members[1].memberName_ == "i" &&
        members[1].dtype_ == part && (part == DType::Float32 || part == DType::Float64)) {
        whole.kind_ = Kind::Number;
        whole.dtype_ = part == DType::Float32 ? DType::Complex64 : DType::Complex128;
    }
    whole.parts_ = std::move(members);
    return whole;
}

std::optional<Hdf5Values> Hdf5Values::of(hid_t storedType, int depth) {
    if (depth > limits::rowNesting) return std::nullopt;
    std::optional<Hdf5Values> values;
    switch (const H5T_class_t typeClass = H5Tget_class(storedType)) {
    case H5T_INTEGER:
    case H5T_FLOAT:
    case H5T_ENUM:
    case H5T_BITFIELD: values = ofNumber(storedType); break;
    case H5T_COMPOUND: values = ofStruct(storedType, depth); break;
    case H5T_OPAQUE: values = Hdf5Values(Kind::FixedText, H5Tcopy(storedType), DType::Bytes); break;
    case H5T_STRING:
        values = Hdf5Values(H5Tis_variable_str(storedType) > 0 ? Kind::Text : Kind::FixedText,
                            H5Tget_native_type(storedType, H5T_DIR_ASCEND), DType::String);
        values->padding_.assign("\0 ", H5Tget_strpad(storedType) == H5T_STR_SPACEPAD ? 2 : 1);
        break;
    case H5T_ARRAY:
    case H5T_VLEN: {
        auto element = of(Hdf5Id(H5Tget_super(storedType)).get(), depth + 1);
        if (!element) return std::nullopt;
        hsize_t extents[H5S_MAX_RANK];
        const int axes = typeClass == H5T_ARRAY ? H5Tget_array_dims2(storedType, extents) : 0;
        values = typeClass == H5T_VLEN
                     ? Hdf5Values(Kind::List, H5Tvlen_create(element->memoryType()))
                     : Hdf5Values(Kind::Array, H5Tarray_create2(element->memoryType(), axes, extents));
        values->extents_.assign(extents, extents + std::max(axes, 0));
        values->parts_.push_back(std::move(*element));
        break;
    }
    default: break;
    }
    if (values && values->sizeBytes_ == 0) return std::nullopt;
    return values;
}

Result<void> Hdf5Values::addTexts(FieldList& fields, Field field, ByteSpan values) const {
    for (std::size_t at = 0; at < values.size(); at += sizeBytes_) {
        std::string_view text = asText(values.subspan(at, sizeBytes_));
        if (kind_ == Kind::Text) {
            const auto* start = loadUnaligned<const char*>(&values[at]);
            text = start ? start : "";
        } else {
            text = text.substr(0, text.find_last_not_of(padding_) + 1);
        }
        field.data.insert(field.data.end(), asBytes(text).begin(), asBytes(text).end());
        field.ends.push_back(field.data.size());
    }
    return fields.add(std::move(field));
}

Result<void> Hdf5Values::addLists(FieldList& fields, const std::string& name, const Shape& shape,
                                  ByteSpan values) const {
    if (shape.empty()) {
        const auto list = loadUnaligned<hvl_t>(values.data());
        const ByteSpan elements(static_cast<const std::byte*>(list.p), list.len * parts_[0].sizeBytes_);
        return parts_[0].addTo(fields, name, {static_cast<std::int64_t>(list.len)}, elements);
    }
    const std::size_t first = fields.size();
    const auto count = static_cast<std::size_t>(shape[0]);
    for (std::size_t at = 0; at < count && !values.empty(); ++at) {
        LS_TRY(addLists(fields, memberName(name, at), {shape.begin() + 1, shape.end()},
                        values.subspan(at * (values.size() / count), values.size() / count)));
    }
    fields.closeList(name, first, count, FieldList::Mixing::Exact);
    return {};
}

Result<void> Hdf5Values::addMembers(FieldList& fields, const std::string& name, const Shape& shape,
                                    ByteSpan values) const {
    std::size_t offset = 0;
    for (const Hdf5Values& member : parts_) {
        Bytes gathered;
        for (std::size_t at = offset; at < values.size(); at += sizeBytes_)
            gathered.insert(gathered.end(), &values[at], &values[at] + member.sizeBytes_);
        LS_TRY(member.addTo(fields, memberName(name, member.memberName_), shape, gathered));
        offset += member.sizeBytes_;
    }
    return {};
}

Result<void> Hdf5Values::addTo(FieldList& fields, const std::string& name, const Shape& shape, ByteSpan values) const {
    switch (kind_) {
    case Kind::Number: return fields.add({name, dtype_, shape, {values.begin(), values.end()}});
    case Kind::FixedText:
    case Kind::Text: return addTexts(fields, {name, dtype_, shape}, values);
    case Kind::List: return addLists(fields, name, shape, values);
    case Kind::Struct: return addMembers(fields, name, shape, values);
    case Kind::Array: break;
    }
    Shape whole = shape;
    whole.insert(whole.end(), extents_.begin(), extents_.end());
    return parts_[0].addTo(fields, name, whole, values);
}

}  // namespace loaderscope::inline datasets
