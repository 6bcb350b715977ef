#pragma once

#include "core/events/summary_events.h"
#include "core/state/state.h"

namespace loaderscope {

enum class Severity { Error, Warning, Note };

/// "error", "warning" or "note"
std::string_view nameOf(Severity severity);

/// A place in the code that plays a part in a finding.
struct FindingSite {
    std::string role;  ///< "Allocated", "First freed", "Freed again"
    Moment at;
    LOADERSCOPE_FIELDS(role, at)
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
    LOADERSCOPE_FIELDS(kind, subject, severity, title, message, fix, figures, sites, samples, file, at, node, batch,
                       loader, cause)
};

/// A kind of finding that the trace lacks the evidence to judge.
struct NotMeasured {
    std::string kind;
    std::string reason;  ///< What is missing and how to get it.
    LOADERSCOPE_FIELDS(kind, reason)
};

struct Verdict {
    std::size_t partlyMeasuredKinds() const;

    std::vector<Finding> findings;  ///< By severity, except that each cause is followed by its effects.
    std::vector<NotMeasured> notMeasured;
    std::vector<PartlyMeasured> partlyMeasured;  ///< A kind comes once for each reason.
    LOADERSCOPE_FIELDS(findings, notMeasured, partlyMeasured)
};

}  // namespace loaderscope
