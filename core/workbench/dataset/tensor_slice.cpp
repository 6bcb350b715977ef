#include "core/workbench/dataset/tensor_slice.h"

#include "core/base/units.h"
#include "core/datasets/survey/sample_facts.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>

namespace loaderscope::inline workbench {
namespace {

/// From the end if it is negative.
Result<std::int64_t> placeIn(std::string_view text, std::int64_t extent) {
    std::int64_t place = 0;
    const std::from_chars_result parsed = std::from_chars(text.data(), text.data() + text.size(), place);
    if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) {
        return fail({.cause = "give each axis an index, a colon, or a range such as 10:20"});
    }
    return place < 0 ? place + extent : place;
}

}  // namespace

TensorSlice::TensorSlice(const Shape& shape)
    : shape_(shape), strides_(contiguousStrides(shape)), starts_(shape.size(), 0), counts_(shape) {
    const bool channelsLast =
        shape.size() >= 3 && !planeOf(shape).channelsFirst && planeOf(shape).channels == shape.back();
    const std::size_t end = shape.size() - (channelsLast ? 1 : 0);
    for (std::size_t axis = end - std::min<std::size_t>(end, 2); axis < end; ++axis) kept_.push_back(axis);
}

Result<TensorSlice> TensorSlice::parse(std::string_view text, const Shape& shape) {
    std::vector<std::string> parts(1);
    for (const char letter : text) {
        if (letter == ',')
            parts.emplace_back();
        else if (letter != ' ' && letter != '[' && letter != ']')
            parts.back() += letter;
    }
    if (parts.back().empty()) parts.pop_back();
    auto rest = std::ranges::find(parts, "...");
    if (rest != parts.end()) rest = parts.erase(rest);
    if (parts.size() > shape.size())
        return fail({.cause = "the array has only " + formatCount(shape.size(), "axis", "axes")});
    parts.insert(rest, shape.size() - parts.size(), ":");

    TensorSlice slice(shape);
    slice.kept_.clear();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::string_view part = parts[axis];
        const std::size_t colon = part.find(':');
        const std::int64_t extent = shape[axis];
        LS_ASSIGN(std::int64_t start, colon == 0 ? 0 : placeIn(part.substr(0, colon), extent));
        std::int64_t end = extent;
        if (colon != std::string_view::npos) {
            LS_ASSIGN(end, colon + 1 == part.size() ? extent : placeIn(part.substr(colon + 1), extent));
            start = std::max<std::int64_t>(start, 0);
            end = std::min(end, extent);
            slice.kept_.push_back(axis);
        }
        if (start < 0 || start >= end)
            return fail({.cause = fmt::format("{} picks nothing from axis {}, which runs from 0 to {}", part, axis,
                                              extent - 1)});
        slice.starts_[axis] = start;
        slice.counts_[axis] = colon == std::string_view::npos ? extent : end - start;
    }
    if (slice.rank() > 2) return fail({.cause = "only two axes can be shown: give the others an index"});
    return slice;
}

bool TensorSlice::keeps(std::size_t axis) const {
    return std::ranges::find(kept_, axis) != kept_.end();
}

std::string TensorSlice::text() const {
    std::vector<std::string> parts;
    parts.reserve(shape_.size());
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
        if (!keeps(axis))
            parts.push_back(fmt::to_string(starts_[axis]));
        else if (counts_[axis] == shape_[axis])
            parts.emplace_back(":");
        else
            parts.push_back(fmt::format("{}:{}", starts_[axis], starts_[axis] + counts_[axis]));
    }
    return fmt::format("[{}]", fmt::join(parts, ", "));
}

std::int64_t TensorSlice::offsetOf(std::int64_t row, std::int64_t column) const {
    std::int64_t offset = rank() > 0 ? row * strides_[kept_.front()] + column * strides_[kept_.back()] : 0;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) offset += starts_[axis] * strides_[axis];
    return offset;
}

std::string TensorSlice::indexOf(std::int64_t row, std::int64_t column) const {
    Shape index = starts_;
    if (rank() > 0) {
        index[kept_.front()] += row;
        index[kept_.back()] += column;
    }
    return formatShape(index);
}

bool TensorSlice::canStep() const {
    return stepped(1) != *this;
}

TensorSlice TensorSlice::stepped(int direction) const {
    TensorSlice next = *this;
    for (std::size_t axis = shape_.size(); axis-- > 0;) {
        if (keeps(axis) || shape_[axis] == 0) continue;
        const std::int64_t moved = starts_[axis] + direction;
        next.starts_[axis] = (moved + shape_[axis]) % shape_[axis];
        if (next.starts_[axis] == moved) break;
    }
    return next;
}

}  // namespace loaderscope::inline workbench
