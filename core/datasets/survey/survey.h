#pragma once

#include "core/datasets/survey/survey_result.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace loaderscope::inline datasets {

/// Runs a Scan in the background, and publishes its result about twenty times a second.
class Survey {
public:
    explicit Survey(std::shared_ptr<const Dataset> dataset);

    void setFilter(std::string text);
    /// While paused it reads nothing.
    void setPaused(bool paused);

    /// Never null.
    std::shared_ptr<const SurveyResult> result() const;
    /// Whether another result is to come.
    bool busy() const;

private:
    void run(const Dataset& dataset, const std::stop_token& stop);

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::optional<std::string> newFilter_;
    bool paused_ = false;
    bool scanning_ = false;
    std::atomic<bool> interrupted_ = false;
    std::shared_ptr<const SurveyResult> result_ = std::make_shared<SurveyResult>();
    std::jthread thread_;
};

}  // namespace loaderscope::inline datasets
