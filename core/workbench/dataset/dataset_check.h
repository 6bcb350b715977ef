#pragma once

#include "core/datasets/check/checker.h"

#include <mutex>
#include <thread>

namespace loaderscope::inline workbench {

struct CheckStatus {
    bool running = false;
    CheckProgress progress;
    std::shared_ptr<const CheckReport> report;  ///< Once it has ended or been cancelled.
};

/// Reads a whole dataset in the background. Destroying it cancels the work.
class DatasetCheck {
public:
    explicit DatasetCheck(std::shared_ptr<const Dataset> dataset);

    void cancel() { thread_.request_stop(); }
    CheckStatus status() const;

private:
    mutable std::mutex mutex_;
    CheckStatus status_{.running = true};
    std::jthread thread_;
};

}  // namespace loaderscope::inline workbench
