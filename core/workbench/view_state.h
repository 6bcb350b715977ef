#pragma once

#include "core/engine/device/gpu_watcher.h"
#include "core/output/compare/run_comparison.h"
#include "core/views/batches/ledger_chart.h"
#include "core/views/batches/line_times.h"
#include "core/views/batches/pace_chart.h"
#include "core/views/inspector/inspection.h"
#include "core/views/memory/flame_graph.h"
#include "core/views/memory/lifetimes.h"
#include "core/views/memory/memory_map.h"
#include "core/views/memory/owner_history.h"
#include "core/views/memory/owner_list.h"
#include "core/views/ownership/neighbour_lives.h"
#include "core/views/ownership/ownership_graph.h"
#include "core/workbench/builders/source_listing.h"
#include "core/workbench/builders/what_if_runner.h"
#include "core/workbench/dataset/dataset_view.h"
#include "core/workbench/open_request.h"
#include "core/workbench/program/batch_preview.h"
#include "core/workbench/program/program_status.h"
#include "core/workbench/program/stage_pictures.h"

namespace loaderscope::inline workbench {

enum class Workspace { Data, Batches, Memory, Ownership };
enum class MemoryPage { Owners, Map, Lifetimes, Flame, WhatIf };
enum class BatchPage { Layout, Ledger, Values, Output, Text, Stages, Lines, WhatIf };

/// What the front end has room for and wants to see.
struct Viewport {
    Workspace workspace = Workspace::Batches;
    int timelineColumns = 1200;
    MapScale mapScale;
    bool inspectEvents = false;  ///< With nothing selected, inspect the cursor's event rather than its batch.

    MemoryPage memoryPage = MemoryPage::Map;
    BatchPage batchPage = BatchPage::Layout;

    bool shows(BatchPage page) const { return workspace == Workspace::Batches && batchPage == page; }
    /// Whether it shows what only the rules gather.
    bool needsRules() const {
        return shows(BatchPage::Ledger) || shows(BatchPage::Lines) || shows(BatchPage::WhatIf) || showsWhatIf();
    }
    bool showsWhatIf() const { return workspace == Workspace::Memory && memoryPage == MemoryPage::WhatIf; }
    bool operator==(const Viewport&) const = default;
};

struct ProgramView {
    std::string example;  ///< Empty unless it is a built-in example.
    bool fixed = false;
    std::string summary;
    std::string sourcePath;
    std::shared_ptr<const SourceListing> source;     ///< Null where there is none to show.
    std::uint32_t currentLine = 0;                   ///< Of the selection, else of the cursor's event.
    std::filesystem::path sourceFolder;              ///< Where relative paths start from.
    std::map<std::string, SourcePlace> blamedLines;  ///< Of the findings that have one, by their keys.
};

struct TransportView {
    bool playing = false;
    bool canGoBack = false;
    bool canGoForward = false;
    std::optional<std::uint64_t> batchNumber;
    std::string position;  ///< "batch 17 of 125, epoch 0"
    std::string eventPosition;
    std::string activity;  ///< The event at the cursor, in words.
    std::string notice;
    std::vector<std::string> loaders;  ///< Of one rank.
    std::optional<std::uint32_t> followedLoader;
};

struct BatchesView {
    BatchPage page = BatchPage::Layout;
    std::vector<BatchDetail> adjacent;  ///< The next and the last, so that their pictures can be fetched ahead.
    QueueDepth queue;
    std::optional<LedgerChart> ledger;  ///< Only for its page, like the next two.
    std::optional<LineTimes> lines;
    std::shared_ptr<const PaceChart> pace;
};

struct SpaceView {
    MemoryMap map;
    LifetimeChart lifetimes;
    std::vector<FlameBox> flames;
};

struct AccountView {
    std::string summary;
    std::string note;
    std::vector<AccountPlace> places;  ///< Those that hold anything.
    std::vector<OwnerRow> owners;
    std::string since;  ///< The moment that growth is counted from. Empty if there is none.
    bool isSinceChosen = false;
    std::int64_t sinceNs = 0;
    std::int64_t cursorNs = 0;
    std::int64_t endNs = 0;
    std::shared_ptr<const OwnerHistory> hostHistory;
    std::shared_ptr<const OwnerHistory> gpuHistory;
    MemoryPeaks peaks;
};

struct MemoryView {
    std::optional<AccountView> account;        ///< Only for its page.
    std::vector<event::SpaceDeclared> spaces;  ///< To choose from, GPUs first.
    SpaceId chosen{};                          ///< None for all of them.
    std::vector<SpaceView> shown;              ///< Never empty.
    /// In `shown`, the space whose figures stand at the top: that of the selection, else a GPU that ran out.
    std::size_t foremost = 0;
    std::map<SpaceId, SpaceUsage> usage;  ///< Of every space.
    MemoryPage page = MemoryPage::Map;    ///< Flames and the what-if are filled in only for their own.
    WhatIfView whatIf;
};

struct OwnershipView {
    OwnershipGraph graph;
    NeighbourLives lives;
};

/// Everything a front end shows of an open dataset or trace, at one moment. Only the viewport's workspace is filled in.
struct RunViewState {
    /// The one whose values are on show: the selected one, else the first.
    std::uint32_t shownSlot() const {
        return batch && selection.batch == batch->record.start.batch ? selection.slot.value_or(0) : 0;
    }

    std::uint64_t sessionNumber = 0;  ///< Changes whenever something is opened.
    std::uint64_t runNumber = 0;      ///< Changes whenever ids start afresh.
    std::string title;
    std::string subtitle;
    std::string device;  ///< "Simulated GPU, 24 GiB"
    std::optional<LoaderSettings> settings;
    bool live = false;  ///< Its settings can be changed.
    Evidence evidence = Evidence::None;
    std::optional<Error> failure;  ///< Why the run or its trace stops short.
    bool runningAhead = false;     ///< Events are still coming, though nobody waits for them.
    bool fillingIn = false;        ///< What a long run has near the cursor is still being read.

    Workspace workspace = Workspace::Batches;
    Selection selection;
    TransportView transport;
    TimelineView timeline;
    Inspection inspection;
    Verdict verdict;
    std::vector<std::string> notices;
    std::string whyNoLoader;  ///< Empty if the run shows one.
    bool hasOwners = false;   ///< Its memory has roles, if only inferred ones.
    bool hasCensus = false;
    bool isOfPython = false;
    DatasetView dataset;
    ProgramView program;
    ProgramStatus status;
    std::optional<BatchDetail> batch;
    std::shared_ptr<const BatchPreview> values;  ///< Of a recorded program's batch; else `valuesAbsence` says why not.
    std::string valuesAbsence;
    std::shared_ptr<const StagePictures> stages;  ///< Of the shown slot, and only for their page.
    BatchesView batches;
    std::optional<MemoryView> memory;
    std::optional<OwnershipView> ownership;
};

/// Where a finding's evidence is drawn.
struct Destination {
    Workspace workspace = Workspace::Batches;
    std::optional<BatchPage> page;
};
Destination destinationOf(const Finding& finding, const RunViewState& run);

/// A long job in the foreground.
struct Progress {
    std::string label;
    std::optional<double> fraction;
};

/// An immutable picture of the whole workbench.
struct ViewState {
    std::uint64_t commandsDone = 0;
    std::optional<Progress> progress;
    std::optional<Error> error;               ///< Of the last command that failed; it stays until dismissed.
    std::string confirmation;                 ///< Of the last command, if it leaves no other sign.
    std::shared_ptr<const GpuReadings> gpus;  ///< Null until the first reading.
    std::filesystem::path openPath;           ///< Absolute; empty for an example.
    std::optional<RunViewState> run;
    std::shared_ptr<const RunComparison> comparison;  ///< The last that was asked for.
    std::shared_ptr<const OpenRequest> refused;       ///< What `error` is about, if other options might open it.
};

}  // namespace loaderscope::inline workbench
