#include "tests/engine/data/batch_fixture.h"

#include <fmt/format.h>
#include <numeric>

namespace loaderscope::test {

Values WithBatches::counting(std::int32_t first, std::uint64_t count) {
    Values values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

Tensor WithBatches::tensorOf(const Shape& shape, std::int32_t first, const Residence& residence,
                             std::string layout) const {
    // Pinned, so that a copy to a stream is still under way when this returns.
    Tensor staged = valueOf(Tensor::create(pinned(), DType::Int32, shape, std::move(layout)));
    const auto elements = valueOf(valueOf(staged.mutableView()).as<std::int32_t>());
    std::iota(elements.begin(), elements.end(), first);
    return valueOf(staged.copyTo(residence));
}

Batch WithBatches::batchOf(const Shapes& shapes, Contiguity state, std::int32_t first) const {
    return batchOf(shapes, state, first, onDevice());
}

Batch WithBatches::batchOf(const Shapes& shapes, Contiguity state, std::int32_t first,
                           const Residence& residence) const {
    Batch batch(residence);
    valueOf(batch.resize(shapes, DType::Int32, state));
    for (std::size_t index = 0; index < shapes.size(); ++index) {
        const Tensor sample = tensorOf(shapes[index], first, pinned());
        valueOf(batch.copySample(index, sample));
        first += static_cast<std::int32_t>(sample.elementCount());
    }
    return batch;
}

Values WithBatches::valuesOf(const Tensor& tensor) const {
    const Tensor copy = valueOf(tensor.copyTo(onHost()));
    const auto elements = valueOf(valueOf(copy.view()).as<std::int32_t>());
    return {elements.begin(), elements.end()};
}

Values WithBatches::valuesOf(const Batch& batch, std::size_t index) const {
    return valuesOf(valueOf(batch.sampleAsTensor(index)));
}

Values WithBatches::valuesOf(const Batch& batch) const {
    Values all;
    for (std::size_t index = 0; index < batch.size(); ++index) {
        const Values values = valuesOf(batch, index);
        all.insert(all.end(), values.begin(), values.end());
    }
    return all;
}

const std::byte* WithBatches::addressOf(const Batch& batch, std::size_t index) {
    return valueOf(batch.sample(index)).data();
}

Relation WithBatches::relationOf(const Batch& batch, std::size_t index) {
    return batch.placements().at(index).relation;
}

std::string WithBatches::describe(const Batch& batch) {
    const Residence& residence = batch.residence();
    std::string text = fmt::format(
        "{} rank {} layout {} on {} pinned {} order {} policy {} contiguous {} capacity {}", nameOf(batch.dtype()),
        batch.rank() ? std::to_string(*batch.rank()) : "none", batch.layout(), residence.deviceName(), residence.pinned,
        fmt::ptr(residence.order.get()), fmt::underlying(batch.policy()), batch.isContiguous(), batch.capacity());
    for (const SamplePlacement& sample : batch.placements()) {
        text += fmt::format("; {} at {}+{} relation {}", formatShape(sample.extent), fmt::underlying(sample.block),
                            sample.offsetBytes, fmt::underlying(sample.relation));
    }
    return text;
}

}  // namespace loaderscope::test
