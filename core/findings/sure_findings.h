#pragma once

#include "core/findings/rule_set.h"

#include <map>

namespace loaderscope::inline findings {

/// Picks out the findings of a running program that are worth interrupting it for. A verdict on a part of a run can
/// change, as a slow start is no stall, so a finding must stand for a while first.
class SureFindings {
public:
    /// Gives each finding once at most. `nowNs` is on any steady clock.
    std::vector<Finding> look(Verdict verdict, std::int64_t nowNs);

private:
    struct Standing {
        std::int64_t sinceNs = 0;
        bool wasGiven = false;
    };

    std::map<std::pair<std::string, std::string>, Standing> standing_;  ///< By kind and subject.
};

}  // namespace loaderscope::inline findings
