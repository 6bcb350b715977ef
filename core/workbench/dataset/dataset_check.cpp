#include "core/workbench/dataset/dataset_check.h"

namespace loaderscope::inline workbench {

DatasetCheck::DatasetCheck(std::shared_ptr<const Dataset> dataset)
    : thread_([this, dataset = std::move(dataset)](const std::stop_token& stop) {
          const auto onProgress = [this](const CheckProgress& progress) {
              const std::lock_guard lock(mutex_);
              status_.progress = progress;
          };
          auto report = std::make_shared<const CheckReport>(checkDataset(*dataset, {.onProgress = onProgress}, stop));
          const std::lock_guard lock(mutex_);
          status_.running = false;
          status_.report = std::move(report);
      }) {}

CheckStatus DatasetCheck::status() const {
    const std::lock_guard lock(mutex_);
    return status_;
}

}  // namespace loaderscope::inline workbench
