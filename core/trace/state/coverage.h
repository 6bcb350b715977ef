#pragma once

#include "core/trace/events/run_events.h"

#include <span>

namespace loaderscope::inline trace {

/// All the evidence that a run failed to gather. Gaps with the same cause add up to one.
class Coverage {
public:
    using Gap = event::EvidenceMissed;

    /// A gap in a whole process is one in the whole run only if that is the program's first. In a helper, such as a
    /// compiler that the program starts, it leaves the others' evidence as good as it was.
    void add(Gap gap, bool isOfMainProcess);

    /// In the order of their first mention. The extent of each is Part or Run.
    std::span<const Gap> gaps() const { return gaps_; }
    /// The first gap that leaves none of some of that evidence, or null.
    const Gap* lossOf(Evidence needed) const;

private:
    std::vector<Gap> gaps_;
};

}  // namespace loaderscope::inline trace
