#pragma once

#include "core/trace/events/event.h"

#include <filesystem>
#include <set>

namespace loaderscope::inline sources {

/// Finds the processes that go on, unrecorded, once a program's first has ended.
class Survivors {
public:
    void observe(const Event& event);
    /// Gives them a moment to end, if there are any. Absent if none is left that could matter.
    std::optional<event::EvidenceMissed> gap(const std::filesystem::path& logFolder) const;

private:
    std::set<std::uint32_t> running_;
    std::set<std::uint32_t> loaderOwners_;
    std::set<std::uint32_t> workers_;  ///< They end by themselves when they find their parent gone.
};

}  // namespace loaderscope::inline sources
