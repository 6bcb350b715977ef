#include "core/engine/data/tensor.h"

#include "core/base/units.h"
#include "core/engine/data/checks.h"
#include "core/engine/memory/copy.h"

namespace loaderscope::inline engine {

Result<Tensor> Tensor::create(Residence residence, DType dtype, Shape shape, std::string layout) {
    LS_TRY(checkHasType(dtype));
    Tensor tensor(std::move(residence), dtype);
    LS_TRY(tensor.reshape(std::move(shape)));
    LS_TRY(tensor.setLayout(std::move(layout)));
    return tensor;
}

Tensor::Tensor(Tensor&& other) noexcept : Tensor(other.residence_, other.dtype_) {
    std::swap(array_, other.array_);
}

Tensor& Tensor::operator=(Tensor&& other) noexcept {
    array_ = std::exchange(other.array_, {});
    residence_ = other.residence_;
    dtype_ = other.dtype_;
    return *this;
}

Result<void> Tensor::reshape(Shape shape) {
    LS_ASSIGN(const std::uint64_t bytes, byteCount(shape, dtype_));
    if (bytes != array_.bytes) {
        array_.storage = {};
        array_.readOnly = false;
    }
    if (shape.size() != array_.shape.size()) array_.layout.clear();
    array_.shape = std::move(shape);
    array_.bytes = bytes;
    return {};
}

Result<void> Tensor::setLayout(std::string layout) {
    LS_TRY(checkLayout(layout, shape().size()));
    array_.layout = std::move(layout);
    return {};
}

Result<SampleView> Tensor::mutableView() {
    if (isReadOnly()) {
        return fail({.cause = "the tensor shares another's data, and is read-only", .fix = "write to a copy of it"});
    }
    if (!isAllocated()) {
        LS_ASSIGN(array_.storage.buffer, residence_.allocate(bytes()));
    }
    return SampleView({storage().data(), bytes()}, shape(), dtype_);
}

Result<ConstSampleView> Tensor::view() const {
    LS_TRY(checkAllocated());
    return ConstSampleView({storage().data(), bytes()}, shape(), dtype_);
}

Result<void> Tensor::shareData(const Tensor& source) {
    if (&source == this) return {};
    LS_TRY(source.checkAllocated());
    if (source.dtype_ != dtype_)
        return fail(mismatchError("the source", "type", nameOf(dtype_), nameOf(source.dtype_)));
    if (source.bytes() != bytes()) {
        return fail(mismatchError("the source", "element count", formatCount(elementCount()),
                                  formatCount(source.elementCount())));
    }
    array_.storage = source.storage();
    array_.readOnly = true;
    residence_ = source.residence_;
    return {};
}

Result<Tensor> Tensor::copyTo(Residence destination) const {
    LS_TRY(checkAllocated());
    LS_ASSIGN(Tensor copy, create(std::move(destination), dtype_, shape(), layout()));
    LS_TRY(copy.mutableView());
    const CopyRun run{.to = copy.storage(), .from = storage(), .bytes = bytes()};
    LS_TRY(copyBytes({&run, 1}, copy.residence_.order.get(), residence_.order.get()));
    return copy;
}

Result<void> Tensor::synchronize() const {
    return orderAfter(nullptr, residence_.order.get());
}

Result<void> Tensor::checkAllocated() const {
    if (isAllocated()) return {};
    return fail({.cause = "the tensor of shape " + formatShape(shape()) + " is not allocated yet",
                 .fix = "write to it before reading it"});
}

}  // namespace loaderscope::inline engine
