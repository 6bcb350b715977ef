#pragma once

#include "core/trace/events/declaration.h"

#include <algorithm>
#include <string_view>

namespace loaderscope::inline trace {

/// One event's place in a run.
struct Moment {
    Sequence sequence = 0;
    std::int64_t timeNs = 0;  ///< On the run's clock, which starts at 0 and leaves out pauses.
    StackId stack{};
    std::uint32_t thread = 0;
    std::uint64_t batchesDelivered = 0;
    LOADERSCOPE_FIELDS(sequence, timeNs, stack, thread, batchesDelivered)
};

enum class Severity : std::uint8_t { Error, Warning, Note };

/// "error", "warning" or "note"
std::string_view nameOf(Severity severity);

/// A place in the code that plays a part in a finding.
struct FindingSite {
    std::string role;  ///< "Allocated", "First freed", "Freed again"
    Moment at;
    LOADERSCOPE_FIELDS(role, at.stack, at.sequence, at.timeNs, at.thread, at.batchesDelivered)
};

/// A measured value behind a finding, with the rule's threshold where there is one.
struct FindingFigure {
    std::string label;
    std::string value;
    LOADERSCOPE_FIELDS(label, value)
};

struct Finding {
    std::string kind;  ///< "double-free"
    /// Tells findings of one kind apart, and stays the same while a live run adds evidence.
    std::string subject;
    Severity severity = Severity::Warning;
    std::string title;    ///< One short line: "A buffer is freed twice".
    std::string message;  ///< Whole sentences.
    std::string fix;      ///< Like Error's fix.
    std::vector<FindingFigure> figures;
    std::vector<FindingSite> sites;  ///< The line to blame comes first.
    std::vector<std::uint64_t> samples;
    std::string file;  ///< The data file concerned, if any.

    /// Where the cursor goes to show it, and what is selected there: a node, else the first sample, else the batch.
    Moment at;
    NodeId node{};
    BatchId batch{};
    LoaderId loader{};  ///< None unless it is about one loader.

    /// Kinds that would explain it, likeliest first. The first that is found, is no note and is not about another
    /// loader becomes its `cause`.
    std::vector<std::string> possibleCauses;
    bool onlyIfUnexplained = false;  ///< It is left out if it has a cause.
    std::string cause;
    std::string owner;  ///< The key, in the run's account, of the owner that holds the memory concerned.
    LOADERSCOPE_FIELDS(kind, subject, severity, title, message, fix, figures, sites, samples, file, cause,
                       possibleCauses, at, node, batch, loader, owner)
};

/// A kind of finding that the trace lacks the evidence to judge.
struct NotMeasured {
    std::string kind;
    std::string reason;  ///< What is missing and how to get it.
    LOADERSCOPE_FIELDS(kind, reason)
};

/// A kind of finding that was judged on only a part of the run, so that there may be more than was found.
struct PartlyMeasured {
    /// From 0 to 1, of what `why` is about. Absent where nobody could count.
    std::optional<double> share() const {
        if (missed == 0) return std::nullopt;
        return static_cast<double>(seen) / (static_cast<double>(seen) + static_cast<double>(missed));
    }
    std::string whyWithShare() const {
        // It is rounded down, so that a gap never reads as 100%.
        const std::optional<double> part = share();
        if (!part) return why;
        return why + " (" + std::to_string(std::min(static_cast<int>(*part * 100), 99)) + "% was seen)";
    }

    std::string kind;
    std::string why;
    std::uint64_t seen = 0;
    std::uint64_t missed = 0;
    LOADERSCOPE_FIELDS(kind, why, seen, missed)
};

struct Verdict {
    std::size_t partlyMeasuredKinds() const;

    std::vector<Finding> findings;  ///< By severity, except that each cause is followed by its effects.
    std::vector<NotMeasured> notMeasured;
    std::vector<PartlyMeasured> partlyMeasured;  ///< A kind comes once for each reason.
};

}  // namespace loaderscope::inline trace
