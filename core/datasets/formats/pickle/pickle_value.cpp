#include "core/datasets/formats/pickle/pickle.h"

namespace loaderscope::inline datasets {

std::optional<std::int64_t> PickleValue::integer() const {
    return kind_ == PickleKind::Integer || kind_ == PickleKind::Bool ? std::optional(integer_) : std::nullopt;
}

std::optional<double> PickleValue::real() const {
    if (kind_ == PickleKind::Integer) return static_cast<double>(integer_);
    return kind_ == PickleKind::Real ? std::optional(real_) : std::nullopt;
}

std::optional<std::string_view> PickleValue::text() const {
    if (kind_ != PickleKind::Text && kind_ != PickleKind::Bytes && kind_ != PickleKind::BigInteger) return std::nullopt;
    return std::string_view(text_, textBytes_);
}

std::span<const PickleValue> PickleValue::items() const {
    return kind_ >= PickleKind::Tuple ? *items_ : std::span<const PickleValue>();
}

PickleValue PickleValue::at(std::size_t position) const {
    return position < items().size() ? items()[position] : PickleValue();
}

PickleValue PickleValue::find(std::string_view key) const {
    if (kind_ != PickleKind::Dict) return {};
    for (std::size_t end = items_->size(); end != 0; end -= 2)
        if ((*items_)[end - 2].text() == key) return (*items_)[end - 1];
    return {};
}

}  // namespace loaderscope::inline datasets
