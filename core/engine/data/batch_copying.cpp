// How values get into a batch.

#include "core/base/units.h"
#include "core/engine/data/batch.h"
#include "core/engine/memory/copy.h"

#include <algorithm>
#include <unordered_set>

namespace loaderscope::inline engine {

Result<void> Batch::copySample(std::size_t index, const Tensor& source) {
    LS_TRY(checkSampleSource(index, source));
    if (const std::uint64_t bytes = contents_.sampleBytes[index]; isContiguous() && source.bytes() != bytes) {
        return fail(sourceMismatch(index, "element count for a contiguous batch",
                                   formatCount(bytes / elementBytes(dtype())), formatCount(source.elementCount())));
    }
    LS_ASSIGN(Storage storage, withRoom(contents_.storage[index], source.bytes(), index));
    const CopyRun run{.to = storage.slice, .from = source.storage(), .bytes = source.bytes()};
    LS_TRY(copyBytes({&run, 1}, residence_.order.get(), source.residence().order.get()));
    contents_.replaceSample(index, source.shape(), source.bytes(), std::move(storage));
    return {};
}

Result<void> Batch::copySample(std::size_t index, const Batch& source, std::size_t sourceIndex) {
    LS_ASSIGN(const Tensor tensor, source.sampleAsTensor(sourceIndex));
    return copySample(index, tensor);
}

Result<void> Batch::copyFrom(const Batch& source) {
    if (&source == this) return {};
    Contents next = source.contents_;
    // Writing to memory that the source holds too could change the source half-way, so such storage is given up.
    const Contents none{.contiguous = isContiguous()};
    LS_TRY(place(next, sharesMemoryWith(source) ? none : contents_, std::nullopt));
    LS_TRY(copyValues(next, source));
    contents_ = std::move(next);
    return {};
}

bool Batch::sharesMemoryWith(const Batch& other) const {
    const auto ours = buffers();
    const auto theirs = other.buffers();
    const std::unordered_set held(ours.begin(), ours.end());
    return std::any_of(theirs.begin(), theirs.end(), [&](const auto& buffer) { return held.contains(buffer); });
}

Result<void> Batch::copyValues(const Contents& to, const Batch& from) const {
    std::vector<CopyRun> runs(std::min(to.shapes.size(), from.size()));
    for (std::size_t index = 0; index < runs.size(); ++index) {
        runs[index] = {to.storage[index].slice, from.contents_.storage[index].slice, from.contents_.sampleBytes[index]};
    }
    return copyBytes(runs, residence_.order.get(), from.residence_.order.get());
}

}  // namespace loaderscope::inline engine
