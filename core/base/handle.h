#pragma once

#include "core/base/result.h"

#include <atomic>

namespace loaderscope::inline base {

/// Sole owner of one native resource. Traits supplies `Raw`, the empty value `none` and `Result<void> free(Raw)`.
template <class Traits> class Handle {
public:
    using Raw = typename Traits::Raw;

    Handle() noexcept = default;
    explicit Handle(Raw adopted) noexcept : raw_(adopted) {}
    Handle(Handle&& other) noexcept : raw_(other.raw_.exchange(Traits::none)) {}
    Handle& operator=(Handle&& other) noexcept {
        reportIfFailed(exchangeAndFree(other.raw_.exchange(Traits::none)));
        return *this;
    }
    ~Handle() { reportIfFailed(release()); }

    Raw get() const noexcept { return raw_.load(); }
    explicit operator bool() const noexcept { return get() != Traits::none; }

    /// Frees now. The handle is empty afterwards even on failure, and of racing callers only one frees.
    Result<void> release() noexcept { return exchangeAndFree(Traits::none); }

private:
    Result<void> exchangeAndFree(Raw next) noexcept {
        const Raw previous = raw_.exchange(next);
        if (previous == Traits::none) return {};
        return Traits::free(previous);
    }

    std::atomic<Raw> raw_{Traits::none};
};

}  // namespace loaderscope::inline base
