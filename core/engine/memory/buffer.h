#pragma once

#include "core/base/ids.h"
#include "core/engine/device/stream.h"
#include "core/engine/memory/block_cache.h"

#include <mutex>
#include <span>
#include <vector>

namespace loaderscope::inline engine {

class Allocator;

/// A run of bytes in one space, freed when its last holder lets go. It keeps its allocator, device and sink alive.
class Buffer {
public:
    /// Wraps outside memory of the kind that `space` allocates. `owner` is held for as long as the buffer lives.
    Buffer(std::shared_ptr<Allocator> space, std::span<std::byte> bytes, std::shared_ptr<void> owner);
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    /// None for an empty buffer and for outside memory, of which no event tells.
    NodeId id() const { return id_; }
    /// In a GPU's space, only copies may touch it.
    std::byte* data() const { return bytes_.data(); }
    /// As requested, before rounding.
    std::uint64_t sizeBytes() const { return bytes_.size(); }
    /// The address that events give.
    std::uint64_t address() const { return block_.address; }
    Allocator& allocator() const { return *allocator_; }

    /// Keeps the memory from being reused before the work now on `stream` ends, like PyTorch's record_stream.
    Result<void> recordUse(Stream& stream);

private:
    friend class Allocator;

    struct Use {
        std::uint64_t stream = 0;
        std::shared_ptr<Fence> end;
    };

    std::shared_ptr<Allocator> allocator_;
    std::span<std::byte> bytes_;
    std::shared_ptr<void> owner_;
    NodeId id_{};
    CachedBlock block_;
    std::uint64_t homeStream_ = 0;  ///< The only one that can get the block next, and so needs no fence.
    std::mutex usesMutex_;
    std::vector<Use> uses_;
};

/// A place in a buffer, which it keeps alive. Where there are no bytes there may be no buffer.
struct BufferSlice {
    std::shared_ptr<Buffer> buffer;
    std::uint64_t offsetBytes = 0;

    std::byte* data() const { return buffer ? buffer->data() + offsetBytes : nullptr; }
    NodeId block() const { return buffer ? buffer->id() : NodeId::None; }
    BufferSlice after(std::uint64_t bytes) const { return {buffer, offsetBytes + bytes}; }
    bool operator==(const BufferSlice&) const = default;
};

}  // namespace loaderscope::inline engine
