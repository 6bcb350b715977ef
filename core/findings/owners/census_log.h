#pragma once

#include "core/trace/events/census_events.h"
#include "core/trace/events/verdict.h"
#include "core/trace/state/state.h"

#include <memory>

namespace loaderscope::inline findings {

struct Census {
    const MemoryOwner& owner(std::uint32_t number) const { return taken.owners[number - 1]; }
    /// Where the owner, or the nearest above it that has a line, is set.
    StackId stackOf(std::uint32_t number) const;
    bool isBetweenSteps() const { return taken.occasion != CensusOccasion::WithinStep; }

    event::CensusTaken taken;
    Moment at;
    std::uint32_t process = 0;
    std::uint64_t hostBytes = 0;
};

using Censuses = std::vector<const Census*>;

/// A run's censuses. Of very many it keeps ever fewer of the older ones.
class CensusLog {
public:
    /// `now` is the event's moment. A census whose numbers lead nowhere is passed over.
    void apply(const Event& event, const Moment& now);

    bool empty() const { return all_.empty(); }
    /// Changes with each census.
    std::uint64_t version() const { return added_; }
    /// Oldest first.
    Censuses all() const;
    /// The one that stands at that moment for each process. Before there is any, the first.
    Censuses standingAt(const Moment& moment) const;
    /// Those that say most about the blocks of that moment, the nearest first.
    Censuses around(const Moment& moment) const;
    /// The first to count a run that is under way, with its gradients and its optimizer's state. Null if there is none.
    const Census* firstSteady() const;
    /// The one after which the processes together held most. Null if there is none.
    const Census* peak() const;

private:
    std::vector<std::shared_ptr<const Census>> all_;
    std::uint64_t added_ = 0;
};

}  // namespace loaderscope::inline findings
