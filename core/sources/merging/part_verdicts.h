#pragma once

#include "core/sources/merging/part_survey.h"

namespace loaderscope::inline sources {

/// Present if some of the launcher's tasks or nodes have no trace.
std::optional<event::EvidenceMissed> gapOfAbsentParts(std::span<const RunPart> parts);

/// What some parts could not see at all. Unless that is true of all, the merged run lacks only a part of it.
std::vector<event::EvidenceMissed> gapsOfBlindParts(std::span<const RunPart> parts);

/// The findings that are made on each part alone. The same fault on many machines is one finding, which names them.
/// `verdicts` are the parts' own, with the merged run's ids.
event::VerdictKept verdictOfParts(std::span<const RunPart> parts, std::vector<event::VerdictKept> verdicts);

}  // namespace loaderscope::inline sources
