#pragma once

#include "core/base/launcher.h"
#include "core/findings/report.h"
#include "core/sources/snapshot/snapshot.h"
#include "core/trace/file/trace_reader.h"

#include <set>

namespace loaderscope::inline sources {

/// One machine's or task's trace of a distributed run, as judged by itself.
struct RunPart {
    /// On its machine's calendar clock.
    struct Times {
        std::int64_t startNs = 0;
        std::int64_t endNs = 0;
    };

    std::filesystem::path path;
    TraceReader trace;
    std::string name;  ///< "ranks 8–15", or else its file's.
    event::SourceDeclared source;
    std::string job;  ///< What its launcher calls the run; empty if unknown.
    std::vector<std::uint32_t> ranks;
    std::set<std::uint32_t> worldSizes;  ///< Of its loaders that are one rank's.
    std::optional<LauncherTask> task;
    std::optional<LauncherTask> node;
    bool hasRankedProcess = false;
    std::optional<std::int64_t> clockOffsetNs;  ///< From its stamps to the calendar.
    std::optional<Times> times;
    std::uint32_t firstProcess = 0;
    Coverage coverage;
    Verdict verdict;
    bool wasThinned = false;
    std::optional<Error> cutShort;
};

/// Reads each through, on several threads, and puts them in order of rank.
Result<std::vector<RunPart>> surveyParts(const std::vector<std::filesystem::path>& paths,
                                         const ImportProgress& progress);

/// The first few of many parts' names or paths, and how many more there are.
std::string listOfSome(std::span<const std::string> names, std::string_view separator);

}  // namespace loaderscope::inline sources
