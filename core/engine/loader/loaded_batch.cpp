#include "core/engine/loader/loaded_batch.h"

#include <fmt/format.h>

namespace loaderscope::inline engine {

BatchField::BatchField(FieldLayout layout, const LoadContext& context)
    : layout_(std::move(layout)), loaderMemory_(context.loaderMemory), batch_(context.batch),
      object_(loaderMemory_, Role::Tensor, "Tensor", layout_.name, batch_) {}

Result<std::unique_ptr<BatchField>> BatchField::allocate(FieldLayout layout, ContiguityPolicy policy,
                                                         NodeId batchObject, const LoadContext& context, bool pinned) {
    auto field = std::make_unique<BatchField>(std::move(layout), context);
    field->object_.handTo(batchObject);
    LS_ASSIGN(field->storage_,
              field->makeStorage({.memory = context.loaderMemory->memory(), .pinned = pinned}, policy));
    return field;
}

Result<std::unique_ptr<BatchField::Storage>> BatchField::makeStorage(Residence residence,
                                                                     ContiguityPolicy policy) const {
    auto storage = std::make_unique<Storage>(std::move(residence));
    Batch& values = storage->values;
    LS_TRY(values.setPolicy(policy));
    std::vector<Shape> shapes = layout_.extents;
    if (layout_.collation == Collation::Pad) std::fill(shapes.begin(), shapes.end(), layout_.paddedShape);
    const auto resize = [&]() -> Result<Holding::Buffers> {
        LS_TRY(values.resize(std::move(shapes), layout_.dtype));
        return values.buffers();
    };
    LS_ASSIGN(storage->holding, Holding::acquire(loaderMemory_, object_.id(), resize));
    LS_TRY(values.setLayout(layout_.axes));
    return storage;
}

void BatchField::describe() const {
    event::TensorDescribed tensor{.object = object_.id(),
                                  .batch = batch_,
                                  .field = layout_.name,
                                  .dtype = layout_.dtype,
                                  .shape = layout_.paddedShape,
                                  .layout = layout_.axes,
                                  .collation = layout_.collation,
                                  .contiguous = values().isContiguous(),
                                  .samples = values().placements()};
    tensor.shape.insert(tensor.shape.begin(), static_cast<std::int64_t>(values().size()));
    if (tensor.contiguous && layout_.collation != Collation::List) tensor.strides = contiguousStrides(tensor.shape);
    if (const auto& buffers = storage_->holding.buffers(); buffers.size() == 1) tensor.block = buffers.front()->id();
    for (std::size_t slot = 0; layout_.collation == Collation::Pad && slot < tensor.samples.size(); ++slot) {
        tensor.samples[slot].extent = layout_.extents[slot];
        tensor.samples[slot].dataBytes = byteCount(layout_.extents[slot], layout_.dtype).value_or(0);
    }
    loaderMemory_->sink().record(std::move(tensor));
}

Result<void> BatchField::moveTo(Residence destination) {
    if (destination.pinned && values().residence().pinned) return {};
    LS_ASSIGN(auto copy, makeStorage(std::move(destination), values().policy()));
    LS_TRY(copy->values.copyFrom(values()));
    storage_.swap(copy);
    describe();
    if (copy->values.residence().pinned) staging_.push_back(std::move(copy));
    return {};
}

Result<void> BatchField::recompute(FieldLayout layout,
                                   const std::function<Result<void>(const Batch& from, Batch& to)>& compute) {
    layout_ = std::move(layout);
    LS_ASSIGN(auto result, makeStorage(values().residence(), ContiguityPolicy::Contiguous));
    LS_TRY(compute(values(), result->values));
    staging_.push_back(std::exchange(storage_, std::move(result)));
    describe();
    return {};
}

Result<void> BatchField::finishCopy() {
    LS_TRY(values().synchronize());
    staging_.clear();
    return {};
}

LoadedBatch::LoadedBatch(std::uint64_t batchNumber, const LoadContext& context)
    : id(context.batch), epoch(context.epoch), number(batchNumber),
      object(context.loaderMemory, Role::Owner, "Batch", fmt::format("Batch {}", number), id) {
    object.handTo(context.holder);
}

const BatchField* LoadedBatch::field(std::string_view name) const {
    for (const auto& candidate : fields) {
        if (candidate->layout().name == name) return candidate.get();
    }
    return nullptr;
}

Result<void> LoadedBatch::moveTo(const Residence& destination) {
    for (const auto& each : fields) {
        if (isNumeric(each->layout().dtype)) LS_TRY(each->moveTo(destination));
    }
    return {};
}

Result<void> LoadedBatch::finishCopies() {
    for (const auto& each : fields) LS_TRY(each->finishCopy());
    return {};
}

}  // namespace loaderscope::inline engine
