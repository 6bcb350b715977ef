// Ways to look at a batch's samples, none of which copies them.

#include "core/base/units.h"
#include "core/engine/data/batch.h"
#include "core/engine/data/checks.h"

#include <fmt/format.h>

namespace loaderscope::inline engine {

std::vector<SamplePlacement> Batch::placements() const {
    std::vector<SamplePlacement> all;
    all.reserve(size());
    for (std::size_t index = 0; index < size(); ++index) {
        const Storage& storage = contents_.storage[index];
        all.push_back({.block = storage.slice.block(),
                       .offsetBytes = storage.slice.offsetBytes,
                       .extent = shapes()[index],
                       .dataBytes = contents_.sampleBytes[index],
                       .slotBytes = contents_.sampleBytes[index],
                       .relation = storage.relation});
    }
    return all;
}

Result<SampleView> Batch::sample(std::size_t index) {
    LS_TRY(checkIndex(index));
    return contents_.view(index);
}

Result<ConstSampleView> Batch::sample(std::size_t index) const {
    LS_TRY(checkIndex(index));
    return contents_.view(index);
}

Result<Tensor> Batch::sampleAsTensor(std::size_t index) const {
    LS_TRY(checkIndex(index));
    return tensorOver(contents_.storage[index].slice, shapes()[index], layout());
}

Result<Tensor> Batch::asTensor() const {
    Shape shape = size() > 0 ? shapes().front() : Shape(rank().value_or(layout().size()), 0);
    for (std::size_t index = 1; index < size(); ++index) {
        if (shapes()[index] == shape) continue;
        return fail(mismatchError(fmt::format("sample {}", index), "shape for one tensor", formatShape(shape),
                                  formatShape(shapes()[index])));
    }
    shape.insert(shape.begin(), static_cast<std::int64_t>(size()));
    LS_ASSIGN(Tensor tensor, asTensor(std::move(shape)));
    if (!layout().empty()) LS_TRY(tensor.setLayout("N" + layout()));
    return tensor;
}

Result<Tensor> Batch::asTensor(Shape shape) const {
    LS_TRY(checkHasType(dtype()));
    LS_ASSIGN(const std::uint64_t count, elementCount(shape));
    if (const std::uint64_t held = bytes() / elementBytes(dtype()); count != held) {
        return fail(
            mismatchError("shape " + formatShape(shape), "element count", formatCount(held), formatCount(count)));
    }
    BufferSlice start;
    std::uint64_t length = 0;
    for (std::size_t index = 0; index < size(); ++index) {
        if (contents_.sampleBytes[index] == 0) continue;
        const BufferSlice& slice = contents_.storage[index].slice;
        if (length == 0) start = slice;
        if (slice != start.after(length)) {
            return fail({.cause = fmt::format("sample {} does not follow the one before it in the same buffer", index),
                         .fix = "make the batch contiguous first"});
        }
        length += contents_.sampleBytes[index];
    }
    return tensorOver(std::move(start), std::move(shape), {});
}

Result<Tensor> Batch::tensorOver(BufferSlice slice, Shape shape, std::string layout) const {
    LS_ASSIGN(Tensor tensor, Tensor::create(residence_, dtype(), std::move(shape), std::move(layout)));
    tensor.array_.storage = std::move(slice);
    // Empty samples may have no buffer, and a tensor with none would count as never written.
    LS_TRY(tensor.mutableView());
    return tensor;
}

}  // namespace loaderscope::inline engine
