#pragma once

#include "core/engine/data/batch.h"
#include "core/engine/loader/stage.h"
#include <functional>

namespace loaderscope::inline engine {

/// How one field's samples are laid out.
struct FieldLayout {
    std::string name;
    DType dtype = DType::None;
    std::string axes;  ///< Of one sample: "HWC", or empty.
    Collation collation = Collation::None;
    std::vector<Shape> extents;  ///< By slot, before padding. Text and bytes have one axis, which counts bytes.
    Shape paddedShape;           ///< Of every slot, unless they are listed.

    bool holdsRgbPictures() const { return dtype == DType::UInt8 && axes == "HWC"; }
};

/// One field of all of a batch's samples.
class BatchField {
public:
    /// Allocates it in host memory, with unspecified values.
    static Result<std::unique_ptr<BatchField>> allocate(FieldLayout layout, ContiguityPolicy policy, NodeId batchObject,
                                                        const LoadContext& context, bool pinned = false);
    BatchField(FieldLayout layout, const LoadContext& context);

    const FieldLayout& layout() const { return layout_; }
    const Batch& values() const { return storage_->values; }
    Batch& values() { return storage_->values; }
    /// Records where the values lie now.
    void describe() const;

    /// Copies the values there and gives up the old ones, except that pinned ones stay until finishCopy().
    Result<void> moveTo(Residence destination);
    /// Gives it another layout in one new buffer beside the old values, which stay until finishCopy().
    Result<void> recompute(FieldLayout layout,
                           const std::function<Result<void>(const Batch& from, Batch& to)>& compute);
    Result<void> finishCopy();

private:
    struct Storage {
        explicit Storage(Residence residence) : values(std::move(residence)) {}
        Holding holding;  ///< First, so that it is the last to let go.
        Batch values;
    };

    Result<std::unique_ptr<Storage>> makeStorage(Residence residence, ContiguityPolicy policy) const;

    FieldLayout layout_;
    std::shared_ptr<LoaderMemory> loaderMemory_;
    BatchId batch_;
    DeclaredObject object_;
    std::vector<std::unique_ptr<Storage>> staging_;
    std::unique_ptr<Storage> storage_;
};

/// What a loader delivers. It may outlive its loader, but not the object that holds it in the ownership graph.
class LoadedBatch {
public:
    /// Empty, and held by the context's holder.
    LoadedBatch(std::uint64_t batchNumber, const LoadContext& context);

    /// Null if there is none.
    const BatchField* field(std::string_view name) const;
    /// Copies the numeric fields. Text and bytes are no tensors, and stay in pageable memory as they do in PyTorch.
    Result<void> moveTo(const Residence& destination);
    /// Waits for those copies, and frees the pinned memory that they read.
    Result<void> finishCopies();

    const BatchId id;
    const std::uint32_t epoch;
    const std::uint64_t number;  ///< Counted from 0 through all epochs.
    DeclaredObject object;
    std::vector<std::uint64_t> samples;  ///< By slot.
    std::vector<Error> leftOut;          ///< Why each of the others is not here.
    std::vector<std::unique_ptr<BatchField>> fields;
    bool awaitsKernel = false;  ///< Its pictures are still as decoded. Never so once it is delivered.
};

}  // namespace loaderscope::inline engine
