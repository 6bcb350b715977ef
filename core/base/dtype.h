#pragma once

#include "core/base/wire/records.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace loaderscope::inline base {

enum class DType : std::uint8_t {
    None = LS_DTYPE_NONE,
    Bool = LS_BOOL,
    Int8 = LS_INT8,
    Int16 = LS_INT16,
    Int32 = LS_INT32,
    Int64 = LS_INT64,
    UInt8 = LS_UINT8,
    UInt16 = LS_UINT16,
    UInt32 = LS_UINT32,
    UInt64 = LS_UINT64,
    Float16 = LS_FLOAT16,
    Float32 = LS_FLOAT32,
    Float64 = LS_FLOAT64,
    Complex64 = LS_COMPLEX64,
    Complex128 = LS_COMPLEX128,
    Bytes = LS_BYTES,
    String = LS_STRING,
    // Only recorded programs have the rest.
    BFloat16 = LS_BFLOAT16,
    Float8E4M3FN = LS_FLOAT8_E4M3FN,
    Float8E4M3FNUZ = LS_FLOAT8_E4M3FNUZ,
    Float8E5M2 = LS_FLOAT8_E5M2,
    Float8E5M2FNUZ = LS_FLOAT8_E5M2FNUZ,
    Float8E8M0FNU = LS_FLOAT8_E8M0FNU,
};

/// NumPy's name, or "bytes", "string" or "none".
std::string_view nameOf(DType dtype);
std::optional<DType> dtypeNamed(std::string_view name);
/// Bytes per element: 1 for bytes and strings, whose tensors count single bytes, and 0 for no type.
std::size_t elementBytes(DType dtype);

/// The built-in loader neither reads nor makes these.
constexpr bool isNarrowFloat(DType dtype) {
    return dtype >= DType::BFloat16 && dtype <= DType::Float8E8M0FNU;
}
constexpr bool isFloating(DType dtype) {
    return (dtype >= DType::Float16 && dtype <= DType::Complex128) || isNarrowFloat(dtype);
}
constexpr bool isNumeric(DType dtype) {
    return (dtype >= DType::Bool && dtype <= DType::UInt64) || isFloating(dtype);
}

/// The value of one element (the real part of a complex one). The address need not be aligned.
double elementAsDouble(DType dtype, const std::byte* element);

template <class T> inline constexpr DType dtypeOf = DType::None;
template <class T> inline constexpr DType dtypeOf<const T> = dtypeOf<T>;
template <> inline constexpr DType dtypeOf<bool> = DType::Bool;
template <> inline constexpr DType dtypeOf<std::int8_t> = DType::Int8;
template <> inline constexpr DType dtypeOf<std::int16_t> = DType::Int16;
template <> inline constexpr DType dtypeOf<std::int32_t> = DType::Int32;
template <> inline constexpr DType dtypeOf<std::int64_t> = DType::Int64;
template <> inline constexpr DType dtypeOf<std::uint8_t> = DType::UInt8;
template <> inline constexpr DType dtypeOf<std::uint16_t> = DType::UInt16;
template <> inline constexpr DType dtypeOf<std::uint32_t> = DType::UInt32;
template <> inline constexpr DType dtypeOf<std::uint64_t> = DType::UInt64;
template <> inline constexpr DType dtypeOf<float> = DType::Float32;
template <> inline constexpr DType dtypeOf<double> = DType::Float64;

}  // namespace loaderscope::inline base
