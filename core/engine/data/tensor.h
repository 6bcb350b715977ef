#pragma once

#include "core/engine/data/sample_view.h"
#include "core/engine/memory/memory_system.h"

namespace loaderscope::inline engine {

/// One dense array, allocated at its first mutable access. A call that fails leaves it unchanged. It is move-only, and
/// for one thread at a time; a moved-from tensor has the shape [0].
class Tensor {
public:
    /// Allocates nothing. Fails on no type, a negative extent, overflow, or a layout that does not fit the shape.
    static Result<Tensor> create(Residence residence, DType dtype, Shape shape, std::string layout = {});
    Tensor(Tensor&& other) noexcept;
    Tensor& operator=(Tensor&& other) noexcept;
    ~Tensor() = default;

    const Residence& residence() const { return residence_; }
    DType dtype() const { return dtype_; }
    const Shape& shape() const { return array_.shape; }
    const std::string& layout() const { return array_.layout; }
    std::uint64_t elementCount() const { return array_.bytes / elementBytes(dtype_); }
    std::uint64_t bytes() const { return array_.bytes; }
    bool isAllocated() const { return array_.storage.buffer != nullptr; }
    /// It is so while it shares through shareData().
    bool isReadOnly() const { return array_.readOnly; }
    const BufferSlice& storage() const { return array_.storage; }

    /// Allocates nothing. The same element count keeps address and values; another drops the buffer or the share.
    /// Another rank clears the layout.
    Result<void> reshape(Shape shape);
    /// Empty, or one letter per axis.
    Result<void> setLayout(std::string layout);

    /// Allocates the first time. Fails on a read-only share.
    Result<SampleView> mutableView();
    /// Fails before the tensor is allocated.
    Result<ConstSampleView> view() const;

    /// Holds the buffer of an allocated source of equal type and count, read-only, and takes its residence. The shape
    /// stays.
    Result<void> shareData(const Tensor& source);
    /// A copy in a new buffer, ready in the order of `destination`.
    Result<Tensor> copyTo(Residence destination) const;
    /// Blocks until the work on the tensor's stream has ended.
    Result<void> synchronize() const;

private:
    friend class Batch;

    struct Array {
        Shape shape{0};
        std::uint64_t bytes = 0;
        std::string layout;
        BufferSlice storage;
        bool readOnly = false;
    };

    Tensor(Residence residence, DType dtype) : residence_(std::move(residence)), dtype_(dtype) {}
    Result<void> checkAllocated() const;

    Residence residence_;
    DType dtype_;
    Array array_;
};

}  // namespace loaderscope::inline engine
