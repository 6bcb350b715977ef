#pragma once

#include "core/report/report.h"
#include "core/snapshot/snapshot.h"
#include "core/trace/trace_reader.h"

namespace loaderscope {

/// One machine's or task's trace of a distributed run, as judged by itself.
struct RunPart {
    std::filesystem::path path;
    TraceReader trace;
    std::string name;  ///< "ranks 8–15", or else its file's.
    std::vector<std::uint32_t> ranks;
    std::optional<std::pair<std::uint32_t, std::uint32_t>> taskOfCount;
    Verdict verdict;
    bool wasThinned = false;
    std::optional<Error> cutShort;
};

/// Reads each through, on several threads, and puts them in order of rank. Fails if two hold the same rank.
Result<std::vector<RunPart>> surveyParts(const std::vector<std::filesystem::path>& paths,
                                         const ImportProgress& progress);

}  // namespace loaderscope
