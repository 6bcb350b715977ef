#pragma once

#include "core/datasets/survey/survey_result.h"
#include "core/workbench/dataset/contents.h"
#include "core/workbench/dataset/dataset_check.h"

namespace loaderscope::inline workbench {

/// The part of a frame that is about the dataset rather than the run.
struct DatasetView {
    std::shared_ptr<const Contents> contents;  ///< Null where samples are not kept; `absence` then says why.
    std::string absence;
    OpenOptions openedWith;
    IndexProgress index;
    CheckStatus check;

    // These are filled in only for the Data workspace. With contents, neither pointer is then null.
    std::shared_ptr<const SurveyResult> survey;
    /// All that indexing, the scan and the check have found: those of files, then those of samples by index.
    std::shared_ptr<const std::vector<Error>> problems;
    bool scanning = false;  ///< Another survey is to come.
    bool scanPaused = false;
    bool fillingIn = false;  ///< The scan or the filter is still on its first few thousand samples.
    bool lookingUp = false;
    std::string lookupFailure;  ///< Why the last sample that was asked for by index or key was not found.
};

}  // namespace loaderscope::inline workbench
