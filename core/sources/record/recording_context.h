#pragma once

#include "core/sources/record/symbols/stack_table.h"
#include "core/trace/events/event.h"

#include <algorithm>
#include <deque>
#include <set>

namespace loaderscope::inline sources {

/// When and where a process logged something.
struct CallContext {
    Stamp stamp;
    const KnownStack* stack = nullptr;
};

/// What the readers of all of a recording's logs share.
class RecordingContext {
public:
    RecordingContext(NewEventOut out, SourceFolder folder, std::filesystem::path hookFolder, bool keepsSource)
        : out(std::move(out)), frames(std::move(folder), std::move(hookFolder)),
          sources(frames, this->out, keepsSource), stacks(sources, this->out) {}

    template <class Kind> void emit(const CallContext& where, Kind what) {
        Stamp stamp = where.stamp;
        stamp.stack = stacks.idOf(where.stack);
        out(Event(stamp, std::move(what)));
    }
    /// For what the recorder itself sees happen now. It joins the trace once the logs have been read up to its time.
    template <class Kind> void defer(const CallContext& where, Kind what) {
        Stamp stamp = where.stamp;
        stamp.stack = stacks.idOf(where.stack);
        const auto later =
            std::ranges::upper_bound(deferred, stamp.timeNs, {}, [](const Event& event) { return event.stamp.timeNs; });
        deferred.emplace(later, stamp, std::move(what));
    }
    /// Odd, unlike those that processes take, and above the ids of spaces.
    NodeId newNode() { return NodeId{lastNode_ += 2}; }

    const NewEventOut out;
    FrameTable frames;
    SourceFilePolicy sources;
    StackTable stacks;
    std::deque<Event> deferred;
    std::set<LoaderId> streams;

private:
    std::uint64_t lastNode_ = 1001;
};

}  // namespace loaderscope::inline sources
