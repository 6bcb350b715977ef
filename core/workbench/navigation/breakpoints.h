#pragma once

#include "core/workbench/navigation/cursor.h"

#include <set>

namespace loaderscope::inline workbench {

/// Where playing stops.
struct Breakpoints {
    bool onFinding = false;
    std::optional<std::uint64_t> onBatch;
    std::optional<std::uint64_t> onSample;
    std::optional<std::uint64_t> onMemoryBytes;  ///< When a space's allocated bytes rise to this.
    SpaceKind memoryKind = SpaceKind::Gpu;

    bool operator==(const Breakpoints&) const = default;
};

/// Why playing ends, and what is then to be shown.
struct Stop {
    static Stop atBatch(std::uint64_t number);
    static Stop atSample(std::uint64_t sample);

    std::string notice;
    std::optional<Sequence> sequence;
    std::optional<Selection> selection;
};

class BreakpointWatch {
public:
    enum class Findings { NewOrAhead, OnlyNew };

    /// Those are no longer new.
    void noteFindings(const Verdict& verdict);
    /// The first finding, or rise of memory, among those events.
    std::optional<Stop> stopAmong(Sequence after, Sequence upTo, const Cursor& cursor, Findings which) const;
    std::optional<Stop> stopAt(const BatchDetail& batch) const;

    Breakpoints breakpoints;

private:
    std::set<std::string> knownFindings_;
};

}  // namespace loaderscope::inline workbench
