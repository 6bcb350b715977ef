#include "core/base/dtype.h"

#include "core/base/bytes.h"

#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace loaderscope::inline base {
namespace {

struct DTypeFacts {
    std::string_view name;
    std::size_t bytes;
    double (*load)(const std::byte*);
};

template <class T> double loadAs(const std::byte* element) {
    return static_cast<double>(loadUnaligned<T>(element));
}

/// It is the upper half of a float32.
double loadBFloat16(const std::byte* element) {
    return std::bit_cast<float>(std::uint32_t{loadUnaligned<std::uint16_t>(element)} << 16U);
}

/// It is the upper half of a float16.
double loadFloat8E5M2(const std::byte* element) {
    return static_cast<double>(
        std::bit_cast<_Float16>(static_cast<std::uint16_t>(std::to_integer<int>(*element) << 8)));
}

/// The formats with no infinity. A byte is NaN if its `nanMask` bits are `nan`.
template <int mantissaBits, int bias, int nanMask, int nan> double loadFiniteFloat8(const std::byte* element) {
    const int bits = std::to_integer<int>(*element);
    if ((bits & nanMask) == nan) return std::numeric_limits<double>::quiet_NaN();
    constexpr int one = 1 << mantissaBits;
    const int exponent = (bits & 0x7F) >> mantissaBits;
    const int mantissa = bits % one;
    const double magnitude = exponent == 0 ? std::ldexp(mantissa, 1 - bias - mantissaBits)
                                           : std::ldexp(one + mantissa, exponent - bias - mantissaBits);
    return bits > 0x7F ? -magnitude : magnitude;
}

double loadPowerOfTwo(const std::byte* element) {
    const int exponent = std::to_integer<int>(*element);
    return exponent == 0xFF ? std::numeric_limits<double>::quiet_NaN() : std::ldexp(1, exponent - 127);
}

constexpr std::array<DTypeFacts, 23> dtypeFacts{{
    {"none", 0, [](const std::byte*) { return 0.0; }},
    {"bool", 1, [](const std::byte* element) { return *element == std::byte{0} ? 0.0 : 1.0; }},
    {"int8", 1, loadAs<std::int8_t>},
    {"int16", 2, loadAs<std::int16_t>},
    {"int32", 4, loadAs<std::int32_t>},
    {"int64", 8, loadAs<std::int64_t>},
    {"uint8", 1, loadAs<std::uint8_t>},
    {"uint16", 2, loadAs<std::uint16_t>},
    {"uint32", 4, loadAs<std::uint32_t>},
    {"uint64", 8, loadAs<std::uint64_t>},
    {"float16", 2, loadAs<_Float16>},
    {"float32", 4, loadAs<float>},
    {"float64", 8, loadAs<double>},
    {"complex64", 8, loadAs<float>},
    {"complex128", 16, loadAs<double>},
    {"bytes", 1, loadAs<std::uint8_t>},
    {"string", 1, loadAs<std::uint8_t>},
    {"bfloat16", 2, loadBFloat16},
    {"float8_e4m3fn", 1, loadFiniteFloat8<3, 7, 0x7F, 0x7F>},
    {"float8_e4m3fnuz", 1, loadFiniteFloat8<3, 8, 0xFF, 0x80>},
    {"float8_e5m2", 1, loadFloat8E5M2},
    {"float8_e5m2fnuz", 1, loadFiniteFloat8<2, 16, 0xFF, 0x80>},
    {"float8_e8m0fnu", 1, loadPowerOfTwo},
}};

/// A type from a newer release's trace reads as no type.
const DTypeFacts& factsOf(DType dtype) {
    const auto index = static_cast<std::size_t>(dtype);
    return dtypeFacts[index < dtypeFacts.size() ? index : 0];
}

}  // namespace

std::string_view nameOf(DType dtype) {
    return factsOf(dtype).name;
}

std::optional<DType> dtypeNamed(std::string_view name) {
    for (std::size_t index = 1; index < dtypeFacts.size(); ++index) {
        if (dtypeFacts[index].name == name) return static_cast<DType>(index);
    }
    return std::nullopt;
}

std::size_t elementBytes(DType dtype) {
    return factsOf(dtype).bytes;
}

double elementAsDouble(DType dtype, const std::byte* element) {
    return factsOf(dtype).load(element);
}

}  // namespace loaderscope::inline base
