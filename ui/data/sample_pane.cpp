#include "ui/data/sample_pane.h"

#include "core/workbench/dataset/contents.h"

#include <fmt/format.h>

namespace loaderscope::ui {

const Field* ShownField::stored() const {
    return contents && position < contents->fields.size() ? &contents->facts.sample.fields[position] : nullptr;
}

const Field* ShownField::numbers() const {
    if (view == FieldView::Frames && stored() && details().frames) return &*details().frames;
    return contents ? contents->numbersOf(position) : nullptr;
}

const std::string* ShownField::json() const {
    if (stored() && details().json) return &*details().json;
    return contents && contents->storedJson ? &*contents->storedJson : nullptr;
}

Plane ShownField::plane() const {
    const Shape& shape = numbers()->shape;
    return details().pixels || view == FieldView::Frames ? Plane{shape[0], shape[1], shape[2]} : planeOf(shape);
}

std::vector<FieldView> ShownField::views() const {
    std::vector<FieldView> suited;
    const auto offer = [&](FieldView candidate, bool suits) {
        if (suits) suited.push_back(candidate);
    };
    if (const Field* array = contents ? contents->numbersOf(position) : nullptr; array && !array->data.empty()) {
        const std::size_t rank = array->shape.size();
        const bool decoded = details().pixels.has_value();
        const bool bytes = array->dtype == DType::UInt8;
        const bool whole = !isFloating(array->dtype) && array->dtype != DType::Bool;
        const Plane first = rank >= 2 ? planeOf(array->shape) : Plane();
        const bool onePlane = std::cmp_equal(first.height * first.width * first.channels, valueCount(*array));
        offer(FieldView::Text, details().text.has_value());
        offer(FieldView::Sound, details().sound.has_value());
        offer(FieldView::Frames, details().frames.has_value());
        offer(FieldView::Classes, details().isClassMask);
        offer(FieldView::Picture, decoded || (onePlane && (first.channels > 1 || bytes)));
        offer(FieldView::HeatMap, !decoded && rank >= 2);
        offer(FieldView::Tokens, rank == 1 && whole && !bytes && valueCount(*array) > 1);
        offer(FieldView::Numbers, true);
    } else if (stored()) {
        offer(FieldView::Sound, details().sound.has_value());
        offer(FieldView::Chat, !details().conversation.empty());
        offer(FieldView::Json, details().json.has_value());
        offer(FieldView::Text, details().text.has_value());
    }
    offer(FieldView::Json, json() && std::ranges::count(suited, FieldView::Json) == 0 && stored());
    offer(FieldView::Bytes, true);
    return suited;
}

QString ShownField::summary() const {
    const Field* values = contents->numbersOf(position);
    if (!values) return qs(details().type);
    const ValueRange& range = details().range;
    const std::uint64_t count = valueCount(*values);
    std::string text = details().type;
    const auto number = [&](double value) {
        return isFloating(numbers()->dtype) ? fmt::format("{:.4g}", value) : fmt::format("{:.0f}", value);
    };
    if (range.nonFinite > 0) text += fmt::format(", {} NaN or infinite", formatCount(range.nonFinite));
    if (count > 1 && count > range.nonFinite)
        text += fmt::format(", {} to {}, mean {:.4g}", number(range.lowest), number(range.highest), range.mean);
    return qs(text);
}

QString ShownField::exactValue(std::int64_t offset) const {
    const DType dtype = numbers()->dtype;
    const std::byte* element = &numbers()->data[offset * elementBytes(dtype)];
    if (dtype == DType::Float32) return qs(fmt::to_string(loadUnaligned<float>(element)));
    return qs(dtype == DType::Float64 ? fmt::to_string(loadUnaligned<double>(element))
                                      : previewOfNumber(dtype, element));
}

}  // namespace loaderscope::ui
