#include "core/engine/memory/buffer.h"

#include "core/engine/memory/allocator.h"

namespace loaderscope::inline engine {

Buffer::Buffer(std::shared_ptr<Allocator> space, std::span<std::byte> bytes, std::shared_ptr<void> owner)
    : allocator_(std::move(space)), bytes_(bytes), owner_(std::move(owner)),
      block_{.address = reinterpret_cast<std::uintptr_t>(bytes.data())} {}

Buffer::~Buffer() {
    if (id_ != NodeId::None) {
        allocator_->free(*this);
        return;
    }
    // An outside owner cannot put its free off, as an allocator does.
    for (const Use& use : uses_) reportIfFailed(use.end->wait());
}

Result<void> Buffer::recordUse(Stream& stream) {
    if (&stream.device() != &allocator_->device()) return stream.synchronize();
    if (stream.id() == homeStream_) return {};
    const std::lock_guard lock(usesMutex_);
    LS_ASSIGN(auto end, stream.mark());
    std::erase_if(uses_, [&](const Use& earlier) { return earlier.stream == stream.id(); });
    uses_.push_back({stream.id(), std::move(end)});
    return {};
}

}  // namespace loaderscope::inline engine
