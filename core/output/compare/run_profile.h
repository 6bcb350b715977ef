#pragma once

#include "core/findings/report.h"

namespace loaderscope::inline output {

/// What two runs are compared by. Names hold no line numbers or ids, which change from one run to the next.
struct RunProfile {
    Report report;
    std::optional<double> totalWaitNs;
    double peakOfAnyBytes = 0;  ///< In the space that held most.

    // Where the middle of the trace is only summed up, these are of its start and end.
    std::map<std::string, double> loopNs;      ///< "Median wait", "Median step"
    std::map<std::string, double> stageNs;     ///< For each batch.
    std::map<std::string, double> peakBytes;   ///< Allocated, by space.
    std::map<std::string, double> siteBytes;   ///< The most that each function's blocks held at once.
    std::map<std::string, double> ownerBytes;  ///< The most that each was counted to hold, on the host and on GPUs.
};

RunProfile profileOfTrace(const TraceReader& trace, const std::filesystem::path& path);

/// "Dataset.__getitem__ in train.py"; empty for an unknown stack.
std::string lastingNameOf(const Catalog& catalog, StackId stack);

}  // namespace loaderscope::inline output
