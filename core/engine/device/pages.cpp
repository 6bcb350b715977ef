#include "core/engine/device/pages.h"

#include "core/base/handle.h"
#include "core/base/units.h"

#include <cerrno>
#include <span>
#include <sys/mman.h>

namespace loaderscope::inline engine {
namespace {

struct PagesTraits {
    /// munmap needs the address and the length, and a handle holds one word.
    using Raw = const std::span<std::byte>*;
    static constexpr Raw none = nullptr;
    static Result<void> free(Raw raw) noexcept {
        const std::unique_ptr<const std::span<std::byte>> pages(raw);
        if (::munmap(pages->data(), pages->size()) != 0) return fail(systemError("unmap host memory", {}, errno));
        return {};
    }
};

class Pages final : public DeviceMapping {
public:
    Pages(void* start, std::uint64_t bytes) : pages_(new std::span(static_cast<std::byte*>(start), bytes)) {}
    std::byte* data() const override { return pages_.get()->data(); }

private:
    Handle<PagesTraits> pages_;
};

}  // namespace

Result<std::unique_ptr<DeviceMapping>> mapPages(std::uint64_t bytes, PageUse use) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (use == PageUse::Sparse ? MAP_NORESERVE : 0);
    void* const start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (start == MAP_FAILED) {
        const int errorNumber = errno;
        Error error = systemError("map " + formatBytes(bytes) + " of host memory", {}, errorNumber);
        if (errorNumber == ENOMEM) error.kind = ErrorKind::OutOfMemory;
        return fail(std::move(error));
    }
    // With huge pages one written byte would cost 2 MiB. A kernel that refuses the advice has none.
    if (use == PageUse::Sparse) ::madvise(start, bytes, MADV_NOHUGEPAGE);
    return std::make_unique<Pages>(start, bytes);
}

}  // namespace loaderscope::inline engine
