#pragma once

#include "core/workbench/view_state.h"

#include <QString>

namespace loaderscope::ui {

inline bool areBlocksMeasured(const RunViewState& run) {
    return overlap(run.evidence, Evidence::Allocations | Evidence::GpuMemory);
}

/// What a view with no blocks says. `ifMeasured` would be untrue of a run whose blocks were not seen.
inline QString whyNoBlocks(const RunViewState& run, const char* ifMeasured) {
    return areBlocksMeasured(run) ? ifMeasured
                                  : "Not measured: this trace holds no allocations. To see them, start the program "
                                    "with `loaderscope record`.";
}

}  // namespace loaderscope::ui
