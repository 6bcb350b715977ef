#pragma once

#include "core/trace/events/declaration.h"

/// Events about where loading spends its time.
namespace loaderscope::inline trace {

/// The numbers are stored in traces.
enum class ThreadActivity : std::uint8_t {
    Running,       ///< Or ready to, which only the batch's totals tell apart.
    WaitingForIo,  ///< Or asleep.
    WaitingForInterpreter,
    WaitingForThread,
    WaitingForCore,  ///< Never sampled.
};

namespace event {

/// The stack is where a thread stood as it loaded the batch, from the loader's own call inwards.
struct StackSampled {
    static constexpr EventDeclaration declaration{
        .number = 171, .seenBy = SeenBy::NoRules, .sentence = "A loading thread's stack is sampled"};
    BatchId batch{};
    std::optional<std::uint64_t> sample;
    std::string stage;
    ThreadActivity activity = ThreadActivity::Running;
    std::uint64_t weightNs = 0;  ///< The elapsed time that it stands for.
    LOADERSCOPE_FIELDS(batch, sample, stage, activity, weightNs)
};

/// Python's collector has gone through all of the process's objects while the batch was loaded.
struct GarbageCollected {
    static constexpr EventDeclaration declaration{
        .number = 172, .seenBy = SeenBy::NoRules, .sentence = "Python's collector has made a full pass"};
    BatchId batch{};
    LOADERSCOPE_FIELDS(batch)
};

/// The stamp's process has copied the batch to pinned memory. It is written as the loader gives the batch out.
struct BatchPinned {
    static constexpr EventDeclaration declaration{
        .number = 173, .seenBy = SeenBy::NoRules, .sentence = "A batch is pinned"};
    BatchId batch{};
    std::uint64_t durationNs = 0;
    LOADERSCOPE_FIELDS(batch, durationNs)
};

}  // namespace event
}  // namespace loaderscope::inline trace
