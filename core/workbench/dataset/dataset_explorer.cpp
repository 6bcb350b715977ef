#include "core/workbench/dataset/dataset_explorer.h"

namespace loaderscope::inline workbench {

void DatasetExplorer::setFilter(const std::string& text) {
    filter_ = text;
    filterSent_ = false;
    scanPaused_ = false;
    lookupFailure_.clear();
}

void DatasetExplorer::cancelCheck() {
    if (check_) check_->cancel();
}

void DatasetExplorer::lookUp(const std::string& indexOrKey) {
    lookupFailure_.clear();
    lookup_ = indexOrKey.empty() ? nullptr : std::make_unique<SampleLookup>(dataset_, indexOrKey);
}

std::optional<std::uint64_t> DatasetExplorer::takeFoundSample() {
    const std::optional<Result<std::uint64_t>> outcome = lookup_ ? lookup_->outcome() : std::nullopt;
    if (!outcome) return std::nullopt;
    lookup_.reset();
    if (*outcome) return **outcome;
    lookupFailure_ = outcome->error().cause;
    return std::nullopt;
}

bool DatasetExplorer::busy() const {
    return !dataset_->progress().complete || (survey_ && survey_->busy()) || (check_ && check_->status().running) ||
           lookup_;
}

void DatasetExplorer::setShown(bool shown) {
    isShown_ = shown;
    if (shown && !survey_) survey_ = std::make_unique<Survey>(dataset_);
    if (survey_) survey_->setPaused(scanPaused_ || !shown);
    if (shown && !std::exchange(filterSent_, true)) survey_->setFilter(filter_);
}

DatasetView DatasetExplorer::view() const {
    constexpr std::uint64_t firstSamples = 5'000;
    DatasetView view;
    if (check_) view.check = check_->status();
    if (isShown_) {
        view.scanning = survey_->busy();
        view.survey = survey_->result();
        const std::uint64_t reached = view.survey->matches ? view.survey->filtered : view.survey->scanned;
        view.fillingIn = view.scanning && (reached < firstSamples || view.survey->filter != filter_);
        view.scanPaused = scanPaused_;
        view.lookingUp = lookup_ != nullptr;
        view.lookupFailure = lookupFailure_;
        gatherProblems(view);
        view.problems = problems_;
    }
    // Asked last, so that it covers every sample that the survey names.
    view.index = dataset_->progress();
    return view;
}

void DatasetExplorer::gatherProblems(const DatasetView& view) const {
    std::vector<Error> problems = dataset_->problems();
    const std::shared_ptr<const CheckReport>& report = view.check.report;
    const auto sources = std::tuple(problems.size(), view.survey->damaged.size(), report);
    if (std::exchange(problemSources_, sources) == sources && problems_) return;
    if (report && report->complete) {
        problems_ = {report, &report->problems};
        return;
    }
    std::map<std::uint64_t, const Error*> bySample;
    for (const std::vector<Error>* found :
         {&view.survey->damaged, report ? &report->problems : &view.survey->damaged}) {
        for (const Error& problem : *found) {
            if (problem.sample) bySample[*problem.sample] = &problem;
        }
    }
    for (const auto& [sample, problem] : bySample) problems.push_back(*problem);
    problems_ = std::make_shared<const std::vector<Error>>(std::move(problems));
}

}  // namespace loaderscope::inline workbench
