#pragma once

#include "core/findings/evidence/checkpoints.h"
#include "core/findings/evidence/gpu_levels.h"
#include "core/findings/pace/loader_times.h"
#include "core/findings/rule_set.h"
#include "core/trace/file/trace_reader.h"
#include "core/trace/state/state.h"

#include <filesystem>
#include <functional>
#include <map>

namespace loaderscope::inline findings {

/// Attributes of a merged trace, with the message about a part that could not be read to its end.
inline constexpr const char* cutPartAttribute = "cut-part";
inline constexpr const char* damagedPartAttribute = "damaged-part";

/// The kind of source that `with loaderscope.record(...)` declares. Its exit status is 1 after an exception.
inline constexpr const char* recordedBlockKind = "recorded block";

/// A run's verdict with all that is needed to print it.
struct Report {
    /// Whether the exit status is 1: there is a finding at least that severe, or the trace is damaged.
    bool hasProblems(std::optional<Severity> least = Severity::Warning) const;

    Catalog catalog;
    Verdict verdict;
    std::uint64_t events = 0;
    std::uint64_t batches = 0;
    std::int64_t durationNs = 0;
    /// Why the report covers only a part of the run: its trace is cut or damaged.
    std::optional<Error> cutShort;
    std::map<SpaceId, SpaceUsage> usage;  ///< At the end.
    std::map<SpaceId, GpuPeak> gpuPeaks;  ///< Of the GPUs that held anything.
    Checkpoints checkpoints;
    LoadingTimes loading;
};

Report reportOnRun(const RuleSet& rules);

/// Reads as much of the trace as is sound. `path` is for messages. `observe` gets each event after the rules have.
using RunObserver = std::function<void(const Event&, const RuleSet&)>;
Report reportOnTrace(const TraceReader& trace, const std::filesystem::path& path, const RunObserver& observe = {});

/// Where and why the trace stops before its end mark, if it does.
std::optional<Error> whyIncomplete(const TraceReader& trace, const std::filesystem::path& path);

}  // namespace loaderscope::inline findings
