#pragma once

#include "core/datasets/sample.h"
#include "core/engine/loader/stage.h"

namespace loaderscope::inline engine {

/// A field on its way from the dataset to a batch. Its values stay where the reader put them until a transform makes
/// new ones, which go in a host buffer.
class LoadingField {
public:
    /// An H×W×3 array of bytes is taken for a picture.
    explicit LoadingField(Field stored);

    const std::string& name() const { return field_.name; }
    DType dtype() const { return field_.dtype; }
    const Shape& shape() const { return field_.shape; }
    /// "HWC" or "CHW" for a picture, else empty.
    const std::string& layout() const { return layout_; }
    /// 8-bit RGB, as picture transforms take it.
    bool isRgbPicture() const { return dtype() == DType::UInt8 && layout_ == "HWC"; }
    ByteSpan bytes() const;
    std::span<std::byte> bytes();
    /// Its `data` is empty once the values are in a buffer.
    const Field& field() const { return field_; }

    /// Where a picture holds only the part that a later crop needs: the whole one's shape, and the part's corner in it.
    struct Part {
        Shape whole;
        std::int64_t top = 0;
        std::int64_t left = 0;
    };
    Part part() const { return part_.value_or(Part{shape()}); }
    void setPart(Part part) { part_ = std::move(part); }

    /// A field of the same name with new, unspecified values.
    Result<LoadingField> successor(const LoadContext& context, DType dtype, Shape shape, std::string layout) const;

private:
    Field field_;
    std::string layout_;
    std::optional<Part> part_;
    Holding buffer_;
};

struct LoadingSample {
    std::uint64_t index = 0;
    SampleOrigin origin;
    std::vector<LoadingField> fields;
};

}  // namespace loaderscope::inline engine
