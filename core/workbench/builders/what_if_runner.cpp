#include "core/workbench/builders/what_if_runner.h"

#include <utility>

namespace loaderscope::inline workbench {

void WhatIfRunner::ask(const WhatIf& question) {
    if (std::exchange(question_, question) == question) return;
    std::exchange(cancel_, {}).request_stop();
    running_ = {};
    replayed_.reset();
}

void WhatIfRunner::update(const RequestLog& log, SpaceId space) {
    if (busy() && running_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) answer_ = running_.get();
    Subject subject;
    for (const SpaceId gpu : log.spaces()) {
        const RequestHistory& history = *log.of(gpu);
        if (!log.of(space) || log.of(space)->isUncached || gpu == space)
            subject.emplace_back(gpu, history.requests.empty() ? 0 : history.requests.back().at);
    }
    if (!running_.valid() && replayed_ != subject) {
        std::vector<RequestHistory> histories;
        histories.reserve(subject.size());
        for (const auto& [gpu, newest] : subject) histories.push_back(*log.of(gpu));
        replayed_ = std::move(subject);
        running_ = std::async(
            std::launch::async,
            [histories = std::move(histories), question = question_, stop = cancel_.get_token()]() -> Answer {
                auto comparisons = std::make_shared<std::vector<AllocatorComparison>>();
                for (const RequestHistory& history : histories)
                    comparisons->push_back(compareSettings(history, question, stop));
                return comparisons;
            });
    }
}

WhatIfView WhatIfRunner::view(const Catalog& catalog) const {
    WhatIfView view{.question = question_, .answer = answer_, .busy = running_.valid()};
    for (std::size_t index = 0; answer_ && index < answer_->size(); ++index) {
        const AllocatorComparison& comparison = (*answer_)[index];
        view.results.push_back({describeResult(comparison.recorded, catalog)});
        for (const Prediction& replay : comparison.replays)
            view.results.back().push_back(describeResult(replay, catalog));
    }
    return view;
}

}  // namespace loaderscope::inline workbench
