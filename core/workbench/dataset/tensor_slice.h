#pragma once

#include "core/base/shape.h"

namespace loaderscope::inline workbench {

/// A part of an array with at most two axes, as NumPy's `[0, :, 10:20]`. With one, it is a single row.
class TensorSlice {
public:
    /// The first channel of what is shaped like a picture, else the last two axes.
    explicit TensorSlice(const Shape& shape = {});
    static Result<TensorSlice> parse(std::string_view text, const Shape& shape);

    std::string text() const;
    const Shape& shape() const { return shape_; }
    int rank() const { return static_cast<int>(kept_.size()); }
    std::int64_t rows() const { return rank() == 2 ? counts_[kept_.front()] : 1; }
    std::int64_t columns() const { return rank() > 0 ? counts_[kept_.back()] : 1; }
    std::int64_t firstRow() const { return rank() == 2 ? starts_[kept_.front()] : 0; }
    std::int64_t firstColumn() const { return rank() > 0 ? starts_[kept_.back()] : 0; }

    /// In elements from the start of the array.
    std::int64_t offsetOf(std::int64_t row, std::int64_t column) const;
    /// "[0, 4, 12]"
    std::string indexOf(std::int64_t row, std::int64_t column) const;

    /// Whether any axis that it holds fixed has another index.
    bool canStep() const;
    /// The next (1) or previous (-1) slice along the fixed axes, the last one fastest, wrapping round.
    TensorSlice stepped(int direction) const;

    bool operator==(const TensorSlice&) const = default;

private:
    bool keeps(std::size_t axis) const;

    Shape shape_;
    Shape strides_;
    Shape starts_;
    Shape counts_;
    std::vector<std::size_t> kept_;
};

}  // namespace loaderscope::inline workbench
