#include "core/trace/state/tensor_layout.h"

#include <utility>

namespace loaderscope::inline trace {

void placeStackedSamples(event::TensorDescribed& tensor, std::size_t slots) {
    if (!tensor.samples.empty() || tensor.shape.empty() || !std::cmp_equal(tensor.shape.front(), slots)) return;
    const Shape extent(tensor.shape.begin() + 1, tensor.shape.end());
    const std::uint64_t bytes = byteCount(extent, tensor.dtype).value_or(0);
    for (std::size_t slot = 0; slot < slots; ++slot)
        tensor.samples.push_back({tensor.block, tensor.offsetBytes + slot * bytes, extent, bytes, bytes});
}

void redescribe(event::TensorDescribed& known, const event::TensorDescribed& newer) {
    event::TensorDescribed original = std::exchange(known, newer);
    if (newer.collation != Collation::None || !newer.samples.empty() || newer.shape != original.shape) return;
    known.collation = original.collation;
    known.samples = std::move(original.samples);
    for (SamplePlacement& sample : known.samples) {
        sample.block = newer.block;
        sample.offsetBytes += newer.offsetBytes - original.offsetBytes;
    }
}

}  // namespace loaderscope::inline trace
