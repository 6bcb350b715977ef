#include "core/engine/memory/copy.h"

#include "core/base/bytes.h"
#include "core/engine/memory/allocator.h"
#include "core/trace/events/activity.h"

#include <cassert>

namespace loaderscope::inline engine {
namespace {

Device* gpuHolding(const BufferSlice& slice) {
    const Allocator& space = slice.buffer->allocator();
    return space.kind() == SpaceKind::Gpu ? &space.device() : nullptr;
}

/// Whether the GPU can reach the memory while the host goes on: its own, or what it pinned.
bool isReachedDirectly(const BufferSlice& slice, const Device& gpu) {
    return &slice.buffer->allocator().device() == &gpu;
}

class Copier {
public:
    Copier(Stream* toOrder, Stream* fromOrder) : toOrder_(toOrder), fromOrder_(fromOrder) {}

    Result<void> copy(const CopyRun& run) {
        if (run.bytes == 0) return {};
        assert(run.to.offsetBytes + run.bytes <= run.to.buffer->sizeBytes());
        assert(run.from.offsetBytes + run.bytes <= run.from.buffer->sizeBytes());
        if (run.to == run.from) return orderAfter(toOrder_, fromOrder_);
        LS_ASSIGN(const std::uint64_t stream, transfer(run));
        run.to.buffer->allocator().sink().record(event::Copied{.from = run.from.block(),
                                                               .to = run.to.block(),
                                                               .bytes = run.bytes,
                                                               .stream = stream,
                                                               .batch = currentActivity().batch});
        return {};
    }

private:
    /// Returns the id of the order that it ran in.
    Result<std::uint64_t> transfer(const CopyRun& run) {
        Device* const toGpu = gpuHolding(run.to);
        Device* const fromGpu = gpuHolding(run.from);
        if (!toGpu && !fromGpu) {
            LS_TRY(waitForBoth(nullptr));
            std::memmove(run.to.data(), run.from.data(), run.bytes);
            return 0;
        }
        if (toGpu && fromGpu && toGpu != fromGpu) {
            Bytes staged(run.bytes);
            LS_TRY(copyAndWait(*fromGpu, staged.data(), run.from.data(), run.bytes));
            return copyAndWait(*toGpu, run.to.data(), staged.data(), run.bytes);
        }
        Device& gpu = toGpu ? *toGpu : *fromGpu;
        if (!isOn(toOrder_, gpu) || !isReachedDirectly(run.to, gpu) || !isReachedDirectly(run.from, gpu)) {
            return copyAndWait(gpu, run.to.data(), run.from.data(), run.bytes);
        }
        LS_TRY(waitForBoth(toOrder_));
        LS_TRY(toOrder_->copy(run.to.data(), run.from.data(), run.bytes));
        LS_TRY(run.to.buffer->recordUse(*toOrder_));
        LS_TRY(run.from.buffer->recordUse(*toOrder_));
        if (fromOrder_) LS_TRY(orderAfter(fromOrder_, toOrder_));
        return toOrder_->id();
    }

    Result<std::uint64_t> copyAndWait(Device& gpu, std::byte* to, const std::byte* from, std::uint64_t bytes) {
        LS_ASSIGN(Stream* const stream, streamOn(gpu));
        LS_TRY(waitForBoth(stream));
        LS_TRY(stream->copy(to, from, bytes));
        LS_TRY(stream->synchronize());
        return stream == temporary_.get() ? 0 : stream->id();
    }

    Result<Stream*> streamOn(Device& gpu) {
        for (Stream* stream : {toOrder_, fromOrder_, temporary_.get()}) {
            if (isOn(stream, gpu)) return stream;
        }
        LS_ASSIGN(temporary_, gpu.createStream());
        return temporary_.get();
    }

    Result<void> waitForBoth(Stream* waiter) const {
        LS_TRY(orderAfter(waiter, toOrder_));
        return orderAfter(waiter, fromOrder_);
    }

    static bool isOn(const Stream* stream, const Device& gpu) { return stream && &stream->device() == &gpu; }

    Stream* toOrder_;
    Stream* fromOrder_;
    std::shared_ptr<Stream> temporary_;
};

}  // namespace

Result<void> copyBytes(std::span<const CopyRun> runs, Stream* toOrder, Stream* fromOrder) {
    Copier copier(toOrder, fromOrder);
    CopyRun joined;
    for (const CopyRun& run : runs) {
        if (run.bytes == 0) continue;
        if (run.to == joined.to.after(joined.bytes) && run.from == joined.from.after(joined.bytes)) {
            joined.bytes += run.bytes;
        } else {
            LS_TRY(copier.copy(joined));
            joined = run;
        }
    }
    return copier.copy(joined);
}

}  // namespace loaderscope::inline engine
