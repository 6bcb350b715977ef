#pragma once

#include "core/trace/events/loader_events.h"
#include "core/trace/events/memory_events.h"
#include "core/trace/events/process_events.h"
#include "core/trace/events/run_events.h"
#include "core/trace/events/summary_events.h"
#include "core/trace/state/coverage.h"

#include <map>
#include <string_view>

namespace loaderscope::inline trace {

struct Event;

/// Attributes of a trace that is one of a launcher's several, and of one that was merged from such.
inline constexpr const char* taskAttribute = "launcher-task";
inline constexpr const char* taskCountAttribute = "launcher-tasks";
inline constexpr const char* mergedTracesAttribute = "merged-traces";

/// An attribute that is "false" where the file has no times, so that its entries are set `clocklessEntryNs` apart.
inline constexpr std::string_view snapshotClockAttribute = "has-clock";
inline constexpr std::int64_t clocklessEntryNs = 1000;

/// What a run has declared about itself so far. Unlike State it only grows, so it is never rewound.
struct Catalog {
    void apply(const Event& event);

    bool measured(Evidence needed) const { return covers(source.evidence, needed) && !coverage.lossOf(needed); }
    /// Its user has options to change, and no code.
    bool isBuiltInLoader() const { return source.kind == builtInSourceKind; }
    bool isSnapshot() const { return source.kind == snapshotSourceKind; }
    /// Otherwise its times are made up, and give only the order of events.
    bool hasClock() const { return attribute(snapshotClockAttribute) != "false"; }
    /// The gap's `why`, after the name of its loader if it has one.
    std::string whyMissed(const Coverage::Gap& gap) const;
    /// What the recording changed or could not see, each once.
    std::vector<std::string> noticesAndGaps() const;
    /// For a trace whose middle was thinned.
    std::string whatWasThinned() const;
    /// Why the run shows no loader, and what to do, in the form of Error's cause. Empty if it shows one, and for a
    /// snapshot, of which nobody expects it.
    std::string whyNoLoader() const;
    /// Without its line break. Empty if the trace has neither the line nor its file.
    std::string_view sourceLine(const std::string& file, std::uint32_t line) const;
    /// Empty if there is none.
    std::string_view attribute(std::string_view name) const;
    /// Innermost first; empty for an unknown stack.
    const std::vector<StackFrame>& frames(StackId stack) const;
    /// The innermost user frame, else the innermost frame, else null.
    const StackFrame* site(StackId stack) const;
    /// Of a distributed run, those that no loader here belongs to, in order.
    std::vector<std::uint32_t> missingRanks() const;
    /// Null for an undeclared space.
    const event::SpaceDeclared* space(SpaceId id) const;

    event::SourceDeclared source;
    std::map<StackId, std::vector<StackFrame>> stacks;
    std::map<std::string, std::string> sourceFiles;
    std::map<std::string, event::SourceFileSeen> seenSourceFiles;
    std::map<std::pair<std::string, std::uint32_t>, std::string> sourceLines;
    std::map<SpaceId, event::SpaceDeclared> spaces;
    std::map<LoaderId, event::LoaderCreated> loaders;
    std::map<LoaderId, StackId> loaderStacks;                         ///< Where each was made.
    std::map<std::pair<LoaderId, std::string>, StackId> stageStacks;  ///< Where the code of each stage is defined.
    std::optional<event::RunFailed> failure;
    std::vector<std::string> notices;
    Coverage coverage;
    std::uint32_t mainProcess = 0;
    std::optional<event::ProcessEnded> exit;  ///< Of the main process.
    std::optional<event::StopRequested> stop;
    bool hasPythonStacks = false;
    event::SpanSummarised summarised;  ///< The total of all such spans.
    std::optional<event::EventsLost> firstLoss;
    bool lostEvents = false;
};

}  // namespace loaderscope::inline trace
