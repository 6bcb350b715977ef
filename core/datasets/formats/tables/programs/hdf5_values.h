#pragma once

#include "core/base/handle.h"
#include "core/datasets/formats/tables/protocol/field_list.h"

#include <hdf5.h>

namespace loaderscope::inline datasets {

struct Hdf5IdTraits {
    using Raw = hid_t;
    static constexpr Raw none = H5I_INVALID_HID;
    static Result<void> free(Raw id) noexcept {
        H5Idec_ref(id);
        return {};
    }
};
/// Empty where the call that made it has failed.
using Hdf5Id = Handle<Hdf5IdTraits>;

/// How the values of one HDF5 type are laid out once read, and what fields they become.
class Hdf5Values {
public:
    /// Nothing for a type that has no meaning outside its file, such as a reference.
    static std::optional<Hdf5Values> of(hid_t storedType, int depth = 0);

    /// The type to read them as.
    hid_t memoryType() const { return memoryType_.get(); }
    std::size_t sizeBytes() const { return sizeBytes_; }

    /// `values` are as many as `shape` says.
    Result<void> addTo(FieldList& fields, const std::string& name, const Shape& shape, ByteSpan values) const;

private:
    enum class Kind { Number, FixedText, Text, Array, List, Struct };

    static std::optional<Hdf5Values> ofNumber(hid_t storedType);
    static std::optional<Hdf5Values> ofStruct(hid_t storedType, int depth);

    Hdf5Values(Kind kind, hid_t memoryType, DType dtype = DType::None)
        : kind_(kind), memoryType_(memoryType), sizeBytes_(H5Tget_size(memoryType)), dtype_(dtype) {}

    Result<void> addTexts(FieldList& fields, Field field, ByteSpan values) const;
    Result<void> addLists(FieldList& fields, const std::string& name, const Shape& shape, ByteSpan values) const;
    Result<void> addMembers(FieldList& fields, const std::string& name, const Shape& shape, ByteSpan values) const;

    Kind kind_;
    Hdf5Id memoryType_;
    std::size_t sizeBytes_;
    DType dtype_;
    std::string padding_;            ///< Of fixed text: the bytes that fill it up.
    Shape extents_;                  ///< Of an array.
    std::string memberName_;         ///< Of a struct's member. They lie back to back.
    std::vector<Hdf5Values> parts_;  ///< A struct's members, or the element of an array or list.
};

}  // namespace loaderscope::inline datasets
