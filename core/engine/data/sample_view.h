#pragma once

#include "core/base/shape.h"

#include <span>
#include <type_traits>

namespace loaderscope::inline engine {

/// Fails, naming both, unless elements of type `held` may be accessed as `asked`. Bytes and strings count as uint8.
Result<void> checkElementType(DType held, DType asked);

/// Borrows one array: it keeps nothing alive, and is valid until its holder changes shape or storage, or dies.
/// The address of an array on a GPU is the GPU's.
template <class Byte> class BasicSampleView {
public:
    BasicSampleView(std::span<Byte> bytes, Shape shape, DType dtype)
        : bytes_(bytes), shape_(std::move(shape)), dtype_(dtype) {}

    /// Mutable converts to const, never back.
    template <class Other>
        requires std::is_same_v<const Other, Byte>
    BasicSampleView(const BasicSampleView<Other>& other)
        : BasicSampleView(other.bytes(), other.shape(), other.dtype()) {}

    Byte* data() const { return bytes_.data(); }
    std::span<Byte> bytes() const { return bytes_; }
    const Shape& shape() const { return shape_; }
    DType dtype() const { return dtype_; }

    template <class T> using Element = std::conditional_t<std::is_const_v<Byte>, const T, T>;

    /// Fails if T is not the element type.
    template <class T> Result<std::span<Element<T>>> as() const {
        LS_TRY(checkElementType(dtype_, dtypeOf<T>));
        return std::span(reinterpret_cast<Element<T>*>(bytes_.data()), bytes_.size() / sizeof(T));
    }

private:
    std::span<Byte> bytes_;
    Shape shape_;
    DType dtype_;
};

using SampleView = BasicSampleView<std::byte>;
using ConstSampleView = BasicSampleView<const std::byte>;

}  // namespace loaderscope::inline engine
