// How a batch comes to hold memory that is another's.

#include "core/base/units.h"
#include "core/engine/data/batch.h"
#include "core/engine/data/checks.h"

#include <fmt/format.h>

namespace loaderscope::inline engine {

Result<void> Batch::setSample(std::size_t index, const Tensor& source) {
    LS_TRY(checkPolicyAllows(Contiguity::Noncontiguous));
    LS_TRY(checkSampleSource(index, source));
    const Residence& theirs = source.residence();
    if (!residence_.isOnSameDeviceAs(theirs)) {
        const bool namesake = theirs.deviceName() == residence_.deviceName();
        return fail(sourceMismatch(index, "device", residence_.deviceName(),
                                   (namesake ? "another " : "") + theirs.deviceName()));
    }
    if (theirs.pinned != residence_.pinned) {
        return fail(
            sourceMismatch(index, "pinnedness", pinnednessName(residence_.pinned), pinnednessName(theirs.pinned)));
    }
    if (source.isReadOnly()) return fail(sourceMismatch(index, "access", "writable", "read-only"));
    LS_TRY(orderAfter(residence_.order.get(), theirs.order.get()));

    Storage storage{source.storage(), source.bytes(), Relation::Shares};
    // Given its own memory back, a sample goes on holding it as before.
    if (const Storage& present = contents_.storage[index];
        present.slice == storage.slice && present.roomBytes >= storage.roomBytes) {
        storage = present;
    }
    contents_.dissolve();
    contents_.replaceSample(index, source.shape(), source.bytes(), std::move(storage));
    return {};
}

Result<void> Batch::setSample(std::size_t index, const Batch& source, std::size_t sourceIndex) {
    LS_ASSIGN(const Tensor tensor, source.sampleAsTensor(sourceIndex));
    return setSample(index, tensor);
}

Result<void> Batch::shareData(const Batch& source) {
    if (&source == this) return {};
    LS_TRY(checkPolicyAllows(source.state()));
    Contents next = source.contents_;
    const auto share = [](Storage& storage, std::uint64_t bytes) {
        if (storage.slice.buffer) storage = {storage.slice, bytes, Relation::Shares};
    };
    share(next.whole, next.bytes());
    next.storage.resize(source.size());
    for (std::size_t index = 0; index < source.size(); ++index) share(next.storage[index], next.sampleBytes[index]);
    contents_ = std::move(next);
    residence_ = source.residence_;
    return {};
}

Result<void> Batch::shareData(OutsideMemory memory, std::vector<Shape> shapes, DType dtype) {
    LS_TRY(checkHasType(dtype));
    LS_TRY(checkPolicyAllows(Contiguity::Contiguous));
    LS_ASSIGN(Contents next, contents_.withShapes(std::move(shapes), dtype));
    if (!memory.owner) return fail({.cause = "the outside memory has no owner to keep it alive"});
    if (memory.bytes.size() < next.bytes()) {
        return fail({.cause = fmt::format("the outside memory is too small: the samples need {}, and it has {}",
                                          formatCount(next.bytes(), "byte"), formatCount(memory.bytes.size()))});
    }
    const std::size_t alignment = std::min(elementBytes(dtype), alignof(double));
    if (reinterpret_cast<std::uintptr_t>(memory.bytes.data()) % alignment != 0) {
        return fail({.cause = fmt::format("the outside memory is not aligned to the {} bytes that {} needs", alignment,
                                          nameOf(dtype))});
    }
    LS_ASSIGN(Allocator* const space, residence_.allocator());
    auto buffer = std::make_shared<Buffer>(space->shared_from_this(), memory.bytes, std::move(memory.owner));
    next.layOutIn({{std::move(buffer)}, memory.bytes.size(), Relation::Shares});
    contents_ = std::move(next);
    return {};
}

}  // namespace loaderscope::inline engine
