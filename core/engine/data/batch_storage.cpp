// How a batch finds room for its samples.

#include "core/base/units.h"
#include "core/engine/data/batch.h"
#include "core/engine/data/checks.h"

#include <algorithm>
#include <fmt/format.h>
#include <unordered_map>

namespace loaderscope::inline engine {
namespace {

std::uint64_t grownSize(std::uint64_t neededBytes, std::uint64_t oldBytes) {
    return std::max(neededBytes, oldBytes + oldBytes / 10);
}

Error shareOutgrown(std::string_view subject, std::uint64_t neededBytes, std::uint64_t roomBytes) {
    return {.cause = fmt::format("{} needs {}, but shares only {} of another's memory", subject,
                                 formatCount(neededBytes, "byte"), formatCount(roomBytes, "byte")),
            .fix = "end the share first, by resetting the batch or setting another sample"};
}

}  // namespace

Result<void> Batch::resize(std::vector<Shape> shapes, DType dtype, std::optional<Contiguity> state) {
    LS_TRY(checkHasType(dtype));
    LS_ASSIGN(Contents next, contents_.withShapes(std::move(shapes), dtype));
    return adopt(std::move(next), state);
}

Result<void> Batch::resizeSample(std::size_t index, Shape shape) {
    LS_TRY(checkIndex(index));
    LS_TRY(checkPolicyAllows(Contiguity::Noncontiguous));
    LS_TRY(checkHasType(dtype()));
    LS_ASSIGN(const std::uint64_t bytes, contents_.bytesFor(index, shape));
    LS_ASSIGN(Storage storage, withRoom(contents_.storage[index], bytes, index));
    contents_.dissolve();
    contents_.replaceSample(index, std::move(shape), bytes, std::move(storage));
    return {};
}

Result<void> Batch::setSize(std::size_t count) {
    LS_TRY(checkSizeLimit(count));
    // Until the rank is known a sample has one empty axis, which setRank() replaces.
    const Shape added(rank().value_or(1), 0);
    Contents next = contents_;
    next.shapes.resize(count, added);
    next.sampleBytes.resize(count, added.empty() ? elementBytes(dtype()) : 0);
    if (count == 0 && next.whole.isShare()) next.whole = {};
    if (isContiguous()) {
        LS_TRY(placeTogether(next, next.whole, next.whole.roomBytes));
    } else {
        LS_TRY(placeApart(next, contents_));
    }
    return moveTo(std::move(next));
}

Result<void> Batch::reserve(std::uint64_t bytes) {
    LS_TRY(checkPolicyAllows(Contiguity::Contiguous));
    const Storage& whole = contents_.whole;
    if (isContiguous() && bytes <= whole.roomBytes) return {};
    if (whole.isShare()) return fail(shareOutgrown("the batch", bytes, whole.roomBytes));
    return moveToOneBuffer(std::max({bytes, contents_.bytes(), contents_.capacity(Shares::Skip)}));
}

Result<void> Batch::reserve(std::uint64_t bytesEach, std::size_t count) {
    LS_TRY(checkPolicyAllows(Contiguity::Noncontiguous));
    LS_TRY(checkSizeLimit(count));
    Contents next = contents_;
    next.dissolve();
    next.storage.resize(std::max(count, next.storage.size()));
    for (std::size_t index = 0; index < count; ++index) {
        Storage& storage = next.storage[index];
        if (bytesEach <= storage.roomBytes) continue;
        LS_TRY(checkCanGrow(storage, bytesEach, index));
        LS_ASSIGN(storage, allocate(bytesEach));
    }
    return moveTo(std::move(next));
}

Result<void> Batch::shrinkToFit() {
    if (isContiguous()) {
        const bool fits = contents_.whole.isShare() || contents_.whole.roomBytes == bytes();
        return fits ? Result<void>{} : moveToOneBuffer(bytes());
    }
    std::unordered_map<const Buffer*, std::uint64_t> usedBytes;
    Contents next = contents_;
    next.storage.resize(size());
    for (std::size_t index = 0; index < size(); ++index) {
        const Storage& storage = next.storage[index];
        if (!storage.isShare()) usedBytes[storage.slice.buffer.get()] += next.sampleBytes[index];
    }
    for (std::size_t index = 0; index < size(); ++index) {
        Storage& storage = next.storage[index];
        const Buffer* const buffer = storage.slice.buffer.get();
        if (storage.isShare() || !buffer || usedBytes[buffer] == buffer->sizeBytes()) continue;
        LS_ASSIGN(storage, allocate(next.sampleBytes[index]));
    }
    return moveTo(std::move(next));
}

Result<void> Batch::makeContiguous() {
    LS_TRY(checkPolicyAllows(Contiguity::Contiguous));
    return isContiguous() ? Result<void>{} : moveToOneBuffer(bytes());
}

Result<void> Batch::makeNoncontiguous() {
    LS_TRY(checkPolicyAllows(Contiguity::Noncontiguous));
    contents_.dissolve();
    return {};
}

Result<Batch::Storage> Batch::allocate(std::uint64_t bytes) const {
    if (bytes == 0) return Storage{};
    LS_ASSIGN(auto buffer, residence_.allocate(bytes));
    return Storage{.slice = {std::move(buffer)}, .roomBytes = bytes};
}

Result<void> Batch::checkCanGrow(const Storage& storage, std::uint64_t bytes, std::size_t index) {
    if (bytes <= storage.roomBytes || !storage.isShare()) return {};
    return fail(shareOutgrown(fmt::format("sample {}", index), bytes, storage.roomBytes));
}

Result<Batch::Storage> Batch::withRoom(const Storage& storage, std::uint64_t bytes, std::size_t index) const {
    if (bytes <= storage.roomBytes) return storage;
    LS_TRY(checkCanGrow(storage, bytes, index));
    return allocate(grownSize(bytes, storage.roomBytes));
}

Result<void> Batch::place(Contents& next, const Contents& old, std::optional<Contiguity> asked) const {
    if (asked) LS_TRY(checkPolicyAllows(*asked));
    if (policy_ != ContiguityPolicy::Auto) asked = state();

    if (old.contiguous) {
        const bool fits = next.bytes() <= old.whole.roomBytes;
        if (asked == Contiguity::Noncontiguous && !fits && !old.whole.isShare()) return placeApart(next, old);
        LS_TRY(placeTogether(next, old.whole, old.whole.roomBytes));
        if (asked == Contiguity::Noncontiguous) next.dissolve();
        return {};
    }

    bool allFit = true;
    for (std::size_t index = 0; index < next.shapes.size(); ++index) {
        const Storage& storage = index < old.storage.size() ? old.storage[index] : Storage{};
        LS_TRY(checkCanGrow(storage, next.sampleBytes[index], index));
        allFit = allFit && next.sampleBytes[index] <= storage.roomBytes;
    }
    if (asked ? asked == Contiguity::Noncontiguous : allFit) return placeApart(next, old);

    // Asked to be contiguous again, samples that still have one buffer of their own go back into it.
    Storage sole;
    if (const auto own = old.buffers(Shares::Skip); asked && own.size() == 1) sole = {{own[0]}, own[0]->sizeBytes()};
    return placeTogether(next, std::move(sole), old.capacity(Shares::Skip));
}

Result<void> Batch::placeTogether(Contents& next, Storage whole, std::uint64_t oldCapacity) const {
    if (const std::uint64_t needed = next.bytes(); needed > whole.roomBytes) {
        if (whole.isShare()) return fail(shareOutgrown("the batch", needed, whole.roomBytes));
        LS_ASSIGN(whole, allocate(grownSize(needed, oldCapacity)));
    }
    next.layOutIn(std::move(whole));
    return {};
}

Result<void> Batch::placeApart(Contents& next, const Contents& old) const {
    next.dissolve();
    next.storage = old.storage;
    next.storage.resize(std::max(next.shapes.size(), old.storage.size()));
    for (std::size_t index = 0; index < next.storage.size(); ++index) {
        Storage& storage = next.storage[index];
        if (index < next.shapes.size()) {
            LS_ASSIGN(storage, withRoom(storage, next.sampleBytes[index], index));
        } else if (storage.isShare()) {
            storage = {};
        }
    }
    return {};
}

Result<void> Batch::adopt(Contents next, std::optional<Contiguity> asked) {
    LS_TRY(place(next, contents_, asked));
    contents_ = std::move(next);
    return {};
}

Result<void> Batch::moveTo(Contents next) {
    LS_TRY(copyValues(next, *this));
    contents_ = std::move(next);
    return {};
}

Result<void> Batch::moveToOneBuffer(std::uint64_t bytes) {
    Contents next = contents_;
    LS_ASSIGN(Storage whole, allocate(bytes));
    next.layOutIn(std::move(whole));
    return moveTo(std::move(next));
}

}  // namespace loaderscope::inline engine
