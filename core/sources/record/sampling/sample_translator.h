#pragma once

#include "core/sources/record/recording_context.h"
#include "core/sources/record/sampling/stack_sampler.h"

namespace loaderscope::inline sources {

/// Turns what the sampler has seen into events, and into the answer for `loaderscope where`.
class SampleTranslator {
public:
    SampleTranslator(RecordingContext& context, ls_log_control& control, std::filesystem::path logFolder,
                     const std::filesystem::path& hookFolder)
        : context_(context), logFolder_(std::move(logFolder)), sampler_(control, hookFolder) {}

    /// Learns the ranks.
    void observe(const Event& event);
    /// Call before the logs are read further, so that each sample joins them at its own time.
    void poll();

private:
    std::vector<const KnownFrame*> framesOf(const ThreadSighting& sighting);
    void answer(std::uint64_t question, const std::vector<ThreadSighting>& sightings);

    RecordingContext& context_;
    std::filesystem::path logFolder_;
    std::map<LoaderId, std::uint32_t> rankOfLoader_;
    std::map<std::uint32_t, std::uint32_t> rankOfProcess_;
    bool hasSaidRefusal_ = false;
    StackSampler sampler_;
};

}  // namespace loaderscope::inline sources
