#pragma once

#include "core/datasets/dataset.h"

#include <mutex>
#include <thread>

namespace loaderscope::inline workbench {

/// Finds a sample by its index or key in the background, since either may have to wait for the index. Destroying it
/// cancels the search.
class SampleLookup {
public:
    SampleLookup(std::shared_ptr<const Dataset> dataset, std::string indexOrKey);

    const std::string& text() const { return text_; }
    /// Absent while it runs.
    std::optional<Result<std::uint64_t>> outcome() const;

private:
    const std::string text_;
    mutable std::mutex mutex_;
    std::optional<Result<std::uint64_t>> outcome_;
    std::jthread thread_;
};

}  // namespace loaderscope::inline workbench
