#pragma once

#include "core/workbench/builders/source_files.h"
#include "core/workbench/builders/timeline_window.h"
#include "core/workbench/navigation/navigator.h"
#include "core/workbench/view_state.h"

namespace loaderscope::inline workbench {

/// A run's events, with all that the user has chosen in it.
struct OpenRun {
    /// `expectedStepNs` is as for TimelineWindow.
    OpenRun(TraceReader trace, EventSupply& supply, std::int64_t expectedStepNs = 0);

    /// Reads new events for about that long. Returns whether there were any.
    bool catchUp(RunIndex::Budget budget = RunIndex::unhurried);

    const Selection& selection() const { return navigator.cursor().selection(); }
    const BatchDetail* batch() const { return navigator.cursor().batch(); }
    /// Null unless a finding is selected.
    const Finding* selectedFinding() const;
    /// The one that the user has chosen, or else the start of training. Null if there is neither.
    const Baseline* baseline() const;
    /// The objects and blocks of the selection, or else of the batch on show.
    std::set<NodeId> highlightedNodes() const;

    std::uint64_t number;  ///< No other has it.
    RunIndex index;
    Verdict verdict;
    Navigator navigator;
    TimelineWindow timeline;
    SpaceId shownSpace{};  ///< None shows all.
    WhatIfRunner whatIf;
    LinesQuestion linesQuestion;
    std::optional<PaceSettings> paceQuestion;
    std::optional<Baseline> chosenBaseline;

    /// What one frame leaves for the next, so that it need not be worked out again.
    struct Caches {
        std::map<SpaceId, LifetimeCache> lifetimes;
        LedgerCharts ledger;
        PaceCharts pace;
        std::optional<SourceFiles> sourceFiles;
        std::string lastSourcePath;

        std::optional<std::uint64_t> censusVersion;  ///< That the next three are of.
        std::optional<Baseline> startBaseline;
        std::shared_ptr<const OwnerHistory> hostHistory;
        std::shared_ptr<const OwnerHistory> gpuHistory;
    };
    /// With what comes from the censuses up to date.
    const Caches& censusCaches() const;
    mutable Caches caches;
};

}  // namespace loaderscope::inline workbench
