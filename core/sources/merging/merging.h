#pragma once

#include "core/sources/snapshot/snapshot.h"
#include "core/trace/file/trace_reader.h"

namespace loaderscope::inline sources {

/// One nameless trace of all the parts of a distributed run, in the order of their machines' calendar clocks. Findings
/// about a machine are made on its own trace; those about samples and ranks are left to the merged one.
/// Fails if they cannot be of one run.
Result<TraceReader> mergeTraces(const std::vector<std::filesystem::path>& paths, const ImportProgress& progress = {});

/// The traces that a path stands for: those in a folder, or for a run.lstrace that does not exist, the run.*.lstrace
/// beside it. Empty for any other path.
std::vector<std::filesystem::path> partsNamedBy(const std::filesystem::path& path);

/// Present if the path is a trace, and so does not stand for the newer parts beside it, which may be what was meant.
std::optional<Error> warningOfHiddenParts(const std::filesystem::path& path);

/// A trace, a snapshot as one, or the parts of a run merged.
Result<TraceReader> openRun(const std::vector<std::filesystem::path>& paths, const ImportProgress& progress = {});

}  // namespace loaderscope::inline sources
