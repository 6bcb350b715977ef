#include "core/datasets/survey/survey.h"

#include "core/datasets/survey/scan.h"

namespace loaderscope::inline datasets {

Survey::Survey(std::shared_ptr<const Dataset> dataset)
    : thread_([this, dataset = std::move(dataset)](const std::stop_token& stop) { run(*dataset, stop); }) {}

void Survey::setFilter(std::string text) {
    const std::lock_guard lock(mutex_);
    newFilter_ = std::move(text);
    interrupted_ = true;
    changed_.notify_all();
}

void Survey::setPaused(bool paused) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(paused_, paused) == paused) return;
    interrupted_ = true;
    changed_.notify_all();
}

std::shared_ptr<const SurveyResult> Survey::result() const {
    const std::lock_guard lock(mutex_);
    return result_;
}

bool Survey::busy() const {
    const std::lock_guard lock(mutex_);
    return scanning_ || newFilter_ || (!paused_ && !result_->complete);
}

void Survey::run(const Dataset& dataset, const std::stop_token& stop) {
    using Clock = std::chrono::steady_clock;
    constexpr auto publishInterval = std::chrono::milliseconds(50);
    Scan scan(dataset);
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return newFilter_ || (!paused_ && !result_->complete); }) &&
           !stop.stop_requested()) {
        std::optional<std::string> filter = std::exchange(newFilter_, std::nullopt);
        bool indexAhead = !paused_;
        interrupted_ = false;
        scanning_ = true;
        lock.unlock();

        if (filter) scan.setFilter(std::move(*filter));
        const Clock::time_point deadline = Clock::now() + publishInterval;
        while (indexAhead && !interrupted_ && !stop.stop_requested() && Clock::now() < deadline)
            indexAhead = scan.step();
        auto result = std::make_shared<const SurveyResult>(scan.result());

        lock.lock();
        result_ = std::move(result);
        scanning_ = false;
        if (!indexAhead && !result_->complete)
            changed_.wait_until(lock, stop, deadline, [&] { return interrupted_.load(); });
    }
}

}  // namespace loaderscope::inline datasets
