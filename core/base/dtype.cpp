#include "core/base/dtype.h"

#include "core/base/bytes.h"

#include <array>

namespace loaderscope {
namespace {

struct DTypeFacts {
    std::string_view name;
    std::size_t bytes;
    double (*load)(const std::byte*);
};

template <class T> double loadAs(const std::byte* element) {
    return static_cast<double>(loadUnaligned<T>(element));
}

constexpr std::array<DTypeFacts, 17> dtypeFacts{{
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

}  // namespace loaderscope
