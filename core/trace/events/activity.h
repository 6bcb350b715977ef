#pragma once

#include "core/base/ids.h"

#include <optional>

namespace loaderscope::inline trace {

/// What a thread is working on. Allocators read it, so that a block knows its batch, sample and site without every
/// call in between passing them along.
struct Activity {
    BatchId batch{};
    std::optional<std::uint64_t> sample;
    StackId stack{};
};

const Activity& currentActivity();

class ScopedActivity {
public:
    explicit ScopedActivity(const Activity& activity);
    ScopedActivity(const ScopedActivity&) = delete;
    ScopedActivity& operator=(const ScopedActivity&) = delete;
    ~ScopedActivity();

private:
    Activity outer_;
};

}  // namespace loaderscope::inline trace
