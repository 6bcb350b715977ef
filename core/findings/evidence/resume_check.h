#pragma once

#include "core/findings/evidence/checkpoints.h"

namespace loaderscope::inline findings {

struct ResumeCheck {
    std::optional<Finding> finding;  ///< Its sites are those of the run that resumed.
    std::string whyUnjudged;
};

/// Compares what was trained on after a resume with what its checkpoint had been trained on. `earlier` is of the run
/// that saved that, which may be the same one.
ResumeCheck checkResume(const Checkpoints::Resume& resume, const Checkpoints& earlier);

}  // namespace loaderscope::inline findings
