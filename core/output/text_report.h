#pragma once

#include "core/findings/report.h"

/// Reports for people, with no line end after the last line. They quote a trace's text as it is, so whoever prints them
/// must escape control characters. Report::cutShort is left for the caller to print as a warning.
namespace loaderscope::inline output {

/// Each finding like a compiler's error, with its figures, source lines and fix; then what was not measured.
std::string fullText(const Report& report);

/// Parts of that: what the run was, the user's lines in a finding, and what was not measured with the tally.
std::string openingText(const Report& report);
std::string sitesText(const Finding& finding, const Catalog& catalog);
std::string closingText(const Report& report);

/// A few lines for each finding, for the end of a run.
std::string shortText(const Report& report);
/// A part of that, which ends with a line end.
std::string shortText(const Finding& finding, const Catalog& catalog);
/// For the end of a run that has failed, whose own last words should stay on the screen: the first finding, and the
/// titles of a few more.
std::string shortestText(const Report& report);

}  // namespace loaderscope::inline output
