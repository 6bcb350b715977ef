#include "core/trace/events/verdict.h"

#include <set>

namespace loaderscope::inline trace {

std::string_view nameOf(Severity severity) {
    return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "note";
}

std::size_t Verdict::partlyMeasuredKinds() const {
    std::set<std::string_view> kinds;
    for (const PartlyMeasured& entry : partlyMeasured) kinds.insert(entry.kind);
    return kinds.size();
}

}  // namespace loaderscope::inline trace
