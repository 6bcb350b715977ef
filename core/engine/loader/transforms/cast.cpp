#include "core/engine/loader/transforms/transform.h"

#include <array>
#include <cmath>
#include <limits>

namespace loaderscope::inline engine {
namespace {

/// Holds every value of every real type, so that a cast rounds once and needs no loop for each pair of types.
using Exact = long double;

template <class T> void loadExact(const std::byte* source, std::span<Exact> values) {
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = loadUnaligned<T>(source + at * sizeof(T));
}

template <class T> T fromExact(Exact value) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
        if (std::isnan(value)) return 0;
        return static_cast<T>(std::clamp<Exact>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
    }
    return static_cast<T>(value);
}

template <class T> void storeExact(std::span<const Exact> values, std::byte* target) {
    for (std::size_t at = 0; at < values.size(); ++at) {
        const T value = fromExact<T>(values[at]);
        std::memcpy(target + at * sizeof(T), &value, sizeof value);
    }
}

struct Converter {
    void (*load)(const std::byte*, std::span<Exact>);
    void (*store)(std::span<const Exact>, std::byte*);
};
template <class T> constexpr Converter converterOf{loadExact<T>, storeExact<T>};

Converter converterFor(DType dtype) {
    switch (dtype) {
    case DType::Bool: return {loadExact<std::uint8_t>, storeExact<bool>};  // A file's byte may be neither 0 nor 1.
    case DType::Int8: return converterOf<std::int8_t>;
    case DType::Int16: return converterOf<std::int16_t>;
    case DType::Int32: return converterOf<std::int32_t>;
    case DType::Int64: return converterOf<std::int64_t>;
    case DType::UInt8: return converterOf<std::uint8_t>;
    case DType::UInt16: return converterOf<std::uint16_t>;
    case DType::UInt32: return converterOf<std::uint32_t>;
    case DType::UInt64: return converterOf<std::uint64_t>;
    case DType::Float16: return converterOf<_Float16>;
    case DType::Float32: return converterOf<float>;
    default: return converterOf<double>;
    }
}

Result<void> castField(LoadingField& field, DType dtype, const LoadContext& context) {
    if (field.dtype() == dtype) return {};
    LS_ASSIGN(LoadingField cast, field.successor(context, dtype, field.shape(), field.layout()));
    const std::size_t fromBytes = elementBytes(field.dtype());
    const std::size_t count = field.bytes().size() / fromBytes;
    std::array<Exact, 512> scratch;
    for (std::size_t first = 0; first < count; first += scratch.size()) {
        const std::span values(scratch.data(), std::min(scratch.size(), count - first));
        converterFor(field.dtype()).load(&field.bytes()[first * fromBytes], values);
        converterFor(dtype).store(values, &cast.bytes()[first * elementBytes(dtype)]);
    }
    field = std::move(cast);
    return {};
}

/// Where there is a picture, the other fields are its labels, and keep their types.
bool isCast(const LoadingField& field, const LoadingSample& sample) {
    const auto isPicture = [](const LoadingField& any) { return !any.layout().empty(); };
    return isPicture(field) ||
           (isReal(field.dtype()) && std::none_of(sample.fields.begin(), sample.fields.end(), isPicture));
}

}  // namespace

std::optional<Transform> castTransform(const LoaderSettings& settings) {
    if (!settings.cast) return std::nullopt;
    return Transform{.stage = "Cast",
                     .takes = isCast,
                     .apply = [dtype = *settings.cast](LoadingField& field, const auto&, const auto& context) {
                         return castField(field, dtype, context);
                     }};
}

}  // namespace loaderscope::inline engine
