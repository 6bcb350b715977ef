// What follows from a batch's shapes and storage alone. Nothing here allocates a buffer.

#include "core/base/units.h"
#include "core/engine/data/batch.h"
#include "core/engine/data/checks.h"

#include <fmt/format.h>
#include <numeric>
#include <unordered_set>

namespace loaderscope::inline engine {

Result<Batch::Contents> Batch::Contents::withShapes(std::vector<Shape> newShapes, DType newType) const {
    LS_TRY(checkSizeLimit(newShapes.size()));
    Contents next{.dtype = newType, .rank = rank, .layout = layout, .shapes = std::move(newShapes)};
    if (!next.shapes.empty()) {
        next.rank = next.shapes.front().size();
        LS_TRY(checkRankLimit(*next.rank));
        if (next.layout.size() != next.rank) next.layout.clear();
    }
    next.sampleBytes.reserve(next.shapes.size());
    std::int64_t total = 0;
    for (std::size_t index = 0; index < next.shapes.size(); ++index) {
        LS_ASSIGN(const std::uint64_t bytes, next.bytesFor(index, next.shapes[index]));
        if (__builtin_add_overflow(total, bytes, &total)) {
            return fail({.cause = fmt::format("the batch's size overflows a 64-bit count at sample {}", index)});
        }
        next.sampleBytes.push_back(bytes);
    }
    return next;
}

Result<std::uint64_t> Batch::Contents::bytesFor(std::size_t index, const Shape& shape) const {
    if (shape.size() != rank) {
        return fail(mismatchError(fmt::format("sample {}", index), "rank", rank ? formatCount(*rank) : "none",
                                  formatCount(shape.size())));
    }
    auto bytes = byteCount(shape, dtype);
    // Error::sample is for a dataset's index, which this is not.
    if (!bytes) bytes.error().cause += fmt::format(" in sample {}", index);
    return bytes;
}

std::uint64_t Batch::Contents::bytes() const {
    return std::accumulate(sampleBytes.begin(), sampleBytes.end(), std::uint64_t{0});
}

std::vector<std::shared_ptr<Buffer>> Batch::Contents::buffers(Shares shares) const {
    std::vector<std::shared_ptr<Buffer>> found;
    std::unordered_set<const Buffer*> seen;
    const auto add = [&](const Storage& held) {
        if (!held.slice.buffer || (held.isShare() && shares == Shares::Skip)) return;
        if (seen.insert(held.slice.buffer.get()).second) found.push_back(held.slice.buffer);
    };
    add(whole);
    if (contiguous) return found;
    for (const Storage& held : storage) add(held);
    return found;
}

std::uint64_t Batch::Contents::capacity(Shares shares) const {
    std::uint64_t total = 0;
    for (const auto& buffer : buffers(shares)) total += buffer->sizeBytes();
    return total;
}

void Batch::Contents::layOutIn(Storage buffer) {
    contiguous = true;
    whole = std::move(buffer);
    storage.clear();
    storage.reserve(sampleBytes.size());
    std::uint64_t offset = 0;
    for (const std::uint64_t bytes : sampleBytes) {
        storage.push_back({whole.slice.after(offset), bytes, whole.isShare() ? Relation::Shares : Relation::Aliases});
        offset += bytes;
    }
}

void Batch::Contents::dissolve() {
    contiguous = false;
    whole = {};
}

void Batch::Contents::replaceSample(std::size_t index, Shape shape, std::uint64_t bytes, Storage held) {
    shapes[index] = std::move(shape);
    sampleBytes[index] = bytes;
    storage[index] = std::move(held);
}

}  // namespace loaderscope::inline engine
