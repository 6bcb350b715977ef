#pragma once

#include "core/sources/merging/part_survey.h"

namespace loaderscope::inline sources {

/// Fails unless all can be parts of one run. The error names those that do not belong with the one that ended last.
Result<void> checkOfOneRun(std::span<const RunPart> parts);

/// A notice, if some were taken for parts of the run on no better evidence than their program and their times.
std::optional<std::string> doubtOfOneRun(std::span<const RunPart> parts);

}  // namespace loaderscope::inline sources
