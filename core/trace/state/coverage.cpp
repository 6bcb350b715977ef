#include "core/trace/state/coverage.h"

#include <algorithm>

namespace loaderscope::inline trace {

void Coverage::add(Gap gap, bool isOfMainProcess) {
    constexpr std::size_t maxCauses = 100;
    const bool isWhole = gap.extent == Extent::Run || (gap.extent == Extent::Process && isOfMainProcess);
    gap.extent = isWhole ? Extent::Run : Extent::Part;
    const auto findSame = [&] {
        return std::ranges::find_if(gaps_, [&](const Gap& known) {
            return known.why == gap.why && known.loader == gap.loader && known.extent == gap.extent;
        });
    };
    // Past the limit only the wording is dropped, since a gap that was forgotten would count as clean.
    if (gaps_.size() >= maxCauses && findSame() == gaps_.end())
        gap = {"more was missed, for too many reasons to list", gap.evidence, gap.extent};
    if (const auto same = findSame(); same == gaps_.end()) {
        gaps_.push_back(std::move(gap));
    } else {
        same->evidence = same->evidence | gap.evidence;
        same->seen += gap.seen;
        same->missed += gap.missed;
    }
}

const Coverage::Gap* Coverage::lossOf(Evidence needed) const {
    const auto found = std::ranges::find_if(
        gaps_, [&](const Gap& gap) { return gap.extent == Extent::Run && overlap(gap.evidence, needed); });
    return found == gaps_.end() ? nullptr : &*found;
}

}  // namespace loaderscope::inline trace
