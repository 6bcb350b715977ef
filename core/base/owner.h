#pragma once

#include "core/base/handle.h"

#include <functional>
#include <memory>
#include <vector>

namespace loaderscope::inline base {

/// A native resource together with the ones that depend on it, which must go first. For one thread at a time.
template <class Traits> class Owner {
public:
    explicit Owner(Handle<Traits> resource) noexcept : resource_(std::move(resource)) {}
    Owner(Owner&&) noexcept = default;
    Owner& operator=(Owner&&) = delete;
    ~Owner() { reportIfFailed(release()); }

    typename Traits::Raw get() const noexcept { return resource_.get(); }

    /// Takes a Handle or another Owner. The reference is valid until this one is released.
    template <class Child> Child& adopt(Child child) {
        const auto held = std::make_shared<Child>(std::move(child));
        childReleases_.emplace_back([held] { return held->release(); });
        return *held;
    }

    /// Releases the children, newest first, and then the resource, whatever fails. The first failure is returned, and
    /// later ones are reported as a destructor's are.
    Result<void> release() noexcept {
        Result<void> outcome;
        const auto note = [&](Result<void> released) {
            if (!outcome) return reportIfFailed(released);
            outcome = std::move(released);
        };
        for (; !childReleases_.empty(); childReleases_.pop_back()) note(childReleases_.back()());
        note(resource_.release());
        return outcome;
    }

private:
    Handle<Traits> resource_;
    std::vector<std::function<Result<void>()>> childReleases_;
};

}  // namespace loaderscope::inline base
