#include "app/cli/batch_file.h"

namespace loaderscope::cli {
namespace {

Result<void> saveValues(const BatchField& field, BatchId batch, NpzWriter& file) {
    const std::shared_ptr<MemorySystem>& memory = field.values().residence().memory;
    const ScopedActivity activity({.batch = batch, .stack = memory->host().sink().site("Save")});
    Batch values({memory});
    LS_TRY(values.setPolicy(ContiguityPolicy::Contiguous));
    LS_TRY(values.copyFrom(field.values()));
    LS_ASSIGN(const SampleView first, values.sample(0));

    const std::vector<Shape>& shapes = values.shapes();
    Shape shape{static_cast<std::int64_t>(values.bytes() / elementBytes(values.dtype()))};
    if (isNumeric(values.dtype()) && std::equal(shapes.begin() + 1, shapes.end(), shapes.begin())) {
        shape = shapes.front();
        shape.insert(shape.begin(), std::ssize(shapes));
    }
    return file.add(field.layout().name, values.dtype(), shape, {first.data(), values.bytes()});
}

Result<void> saveShapes(const FieldLayout& layout, NpzWriter& file) {
    std::vector<std::int64_t> rows;
    for (const Shape& extent : layout.extents) rows.insert(rows.end(), extent.begin(), extent.end());
    const Shape shape{std::ssize(layout.extents), std::ssize(layout.extents.front())};
    return file.add(layout.name + ".shapes", DType::Int64, shape, std::as_bytes(std::span(rows)));
}

}  // namespace

Result<void> saveBatch(const LoadedBatch& batch, NpzWriter& file) {
    for (const auto& field : batch.fields) {
        LS_TRY(saveValues(*field, batch.id, file));
        if (field->layout().collation != Collation::Stack) LS_TRY(saveShapes(field->layout(), file));
    }
    return file.commit();
}

}  // namespace loaderscope::cli
