#pragma once

#include "core/engine/loader/ownership.h"
#include "core/trace/events/activity.h"

namespace loaderscope::inline engine {

/// Who is loading what.
struct LoadContext {
    std::shared_ptr<LoaderMemory> loaderMemory;
    NodeId holder{};  ///< Owns the buffers of samples in flight.
    std::optional<std::uint32_t> worker;
    BatchId batch{};
    std::uint32_t epoch = 0;
};

/// Records one stage's beginning and end, and makes it the site of whatever the thread allocates in between.
class ScopedStage {
public:
    /// `name` and `context` must outlive it.
    ScopedStage(std::string_view name, const LoadContext& context, std::optional<std::uint64_t> sample = {},
                std::source_location where = std::source_location::current());
    ~ScopedStage();

private:
    std::string_view name_;
    const LoadContext& context_;
    std::optional<std::uint64_t> sample_;
    ScopedActivity activity_;
    std::int64_t beganNs_;
};

}  // namespace loaderscope::inline engine
