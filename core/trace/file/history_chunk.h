#pragma once

#include "core/trace/events/summary_events.h"
#include "core/trace/file/event_columns.h"
#include "core/trace/state/state.h"

#include <functional>
#include <set>
#include <unordered_set>

namespace loaderscope::inline trace {

/// A space's bytes just after an event.
struct UsageMark {
    SpaceId space{};
    Sequence sequence = 0;
    std::int64_t timeNs = 0;
    std::uint64_t allocatedBytes = 0;
    std::uint64_t reservedBytes = 0;
    LOADERSCOPE_FIELDS(space, sequence, timeNs, allocatedBytes, reservedBytes)
};

/// What a view of the whole run needs of a stretch of events, so that a long trace opens without reading them.
struct HistoryChunk {
    /// A space's peak and its last level are kept once for this many events, and so is the time.
    static constexpr Sequence eventsPerMark = 4096;

    /// Visits the declarations, the lives of batches, and the first use of each stage and of each allocating stack.
    /// False, perhaps after some, if they are malformed.
    bool visitEntries(const std::function<void(const Moment&, const Event&)>& visit) const;

    Sequence first = 0;
    std::string entries;  ///< In columns.
    std::string moments;  ///< For each entry, the steps in its sequence, the run's clock and the delivered batches.
    std::vector<UsageMark> usage;
    std::vector<Moment> times;                  ///< The last is that of the stretch's last event.
    std::optional<event::VerdictKept> verdict;  ///< Of the whole run, in the last history chunk, if its writer had one.
    // HistoryChunkWriter::take() writes these one by one.
    LOADERSCOPE_FIELDS(first, entries, moments, usage, times, verdict)
};

/// Absent if it is of another revision, or malformed. The events are then read instead.
std::optional<HistoryChunk> decodeHistoryChunk(std::string_view payload);

/// Calls `visit` with each space whose bytes the event, which is the state's newest, may have changed.
void visitChangedSpaces(const Event& event, const State& state, const std::function<void(SpaceId)>& visit);

/// Codes entries as they come, since the first chunk holds the stacks of all imports.
class HistoryChunkWriter {
public:
    /// `state` is that just after the event.
    void add(const Event& event, const State& state);
    Sequence first() const { return chunk_.first; }
    /// The coded history chunk of the events since the last call, in parts that follow one another.
    std::vector<std::string> take(const State& state, const std::optional<Verdict>& verdict);

private:
    struct Level {
        UsageMark peak;
        UsageMark last;
    };

    bool belongs(const Event& event);
    void mark(const State& state);

    HistoryChunk chunk_;  ///< Without its entries.
    ColumnEncoder entries_;
    Moment lastEntry_;
    std::uint64_t lastLagNs_ = 0;
    std::map<SpaceId, Level> levels_;  ///< Since the last mark.
    std::unordered_set<StackId> allocatingStacks_;
    std::set<std::string, std::less<>> stages_;
};

}  // namespace loaderscope::inline trace
