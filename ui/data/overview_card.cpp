#include "ui/data/overview_card.h"

#include "ui/data/histogram_view.h"
#include "ui/data/problem_list.h"
#include "ui/data/schema_view.h"
#include "ui/widgets/chip.h"

#include <QAction>
#include <QBoxLayout>
#include <QProgressBar>
#include <QStackedWidget>
#include <fmt/format.h>

namespace loaderscope::ui {
namespace {

constexpr int meterSteps = 1000;

/// More can be known of than are listed.
std::uint64_t problemCount(const DatasetView& dataset) {
    const CheckStatus& check = dataset.check;
    const auto ofFiles =
        std::ranges::partition_point(*dataset.problems, [](const Error& problem) { return !problem.sample; }) -
        dataset.problems->begin();
    return std::max<std::uint64_t>(dataset.problems->size(),
                                   ofFiles + std::max(check.progress.damagedSamples, dataset.survey->damagedCount));
}

std::string checkStatusOf(const DatasetView& dataset) {
    const CheckProgress& done = dataset.check.progress;
    const std::string amount = fmt::format("{}, {}", formatCount(done.samples, "sample"), formatBytes(done.bytes));
    const std::string listed = problemCount(dataset) > dataset.problems->size()
                                   ? ". The first " + formatCount(dataset.problems->size()) + " are listed"
                                   : "";
    if (dataset.check.running) return "Checking: " + amount;
    if (!dataset.check.report) return "Not checked yet, so there may be more" + listed;
    const std::size_t notes = dataset.check.report->notes.size();
    return (dataset.check.report->complete ? "Checked all " : "Cancelled after ") + amount +
           (notes > 0 ? ", with " + formatCount(notes, "note") : "") + listed;
}

}  // namespace

OverviewCard::OverviewCard(Workbench& workbench, const Handlers& handlers)
    : ToolCard("Dataset overview"), workbench_(workbench), histograms_(new HistogramView(workbench, handlers.onBar)),
      meter_(new QProgressBar) {
    views_->addWidget(histograms_);
    views_->addWidget(new SchemaView(workbench, handlers.onField));
    views_->addWidget(new ProblemList(workbench, handlers.onProblem, handlers.onNote));
    const auto addCommand = [&](const char* name, const char* key, const std::function<void()>& act) {
        return addAction(name, QKeySequence(key), this, [before = handlers.onCommand, act] {
            before();
            act();
        });
    };
    for (const auto& [name, key] :
         {std::pair("Histograms", "Shift+H"), std::pair("Fields", "Shift+F"), std::pair("Problems", "Shift+P")}) {
        const auto tab = static_cast<Tab>(tabs_.size());
        header_->addWidget(
            tabs_.emplace_back(new Chip(*addCommand(name, key, [this, tab] { showTab(tab); }), Glyph::None)));
    }
    addAction("")->setSeparator(true);
    QAction* check = addCommand("Check the dataset", "Ctrl+K", [this] {
        workbench_.checkDataset();
        showTab(Tab::Problems);
    });
    cancelCheck_ = addCommand("Cancel the check", "Ctrl+Shift+K", [this] { workbench_.cancelCheck(); });
    pauseScan_ = addCommand("Pause the scan", "Ctrl+Shift+P",
                            [this] { workbench_.setScanPaused(!viewState_->run->dataset.scanPaused); });
    header_->addStretch();
    header_->addWidget(checkChip_ = new Chip(*check, Glyph::None));
    header_->addWidget(cancelChip_ = new Chip(*cancelCheck_, Glyph::None));
    checkChip_->setLabel("Check");
    cancelChip_->setLabel("Cancel");
    meter_->setAccessibleName("Progress through the dataset");
    meter_->setTextVisible(false);
    meter_->setMaximum(meterSteps);
    meter_->setFixedSize(70, 8);
    footer_->addWidget(meter_);
    footer_->addWidget(pauseChip_ = new Chip(*pauseScan_, Glyph::None));
    cancelCheck_->setEnabled(false);
    pauseScan_->setEnabled(false);
}

void OverviewCard::present(const ViewStatePointer& viewState) {
    viewState_ = viewState;
    refresh();
}

void OverviewCard::markSample(const std::shared_ptr<const SampleContents>& contents) {
    marked_ = contents->isSample ? std::optional(contents->facts.sample.index) : std::nullopt;
    histograms_->markSample(contents);
    refresh();
}

void OverviewCard::showTab(Tab tab) {
    tab_ = tab;
    refresh();
}

QString OverviewCard::scanStatus(const DatasetView& dataset) const {
    const SurveyResult& survey = *dataset.survey;
    if (!survey.complete) {
        const std::uint64_t reached = survey.matches ? survey.filtered : survey.scanned;
        return qs(fmt::format("{} {}",
                              dataset.scanPaused ? "Paused after"
                              : survey.matches   ? "Filtered"
                                                 : "Scanned",
                              formatCount(reached, "sample")));
    }
    if (tab_ == Tab::Fields)
        return qs(fmt::format("{} in {}", formatCount(survey.schema.fields().size(), "field"),
                              formatCount(survey.schema.samples(), "readable sample")));
    if (survey.histograms.empty()) return qs("Scanned all " + formatCount(survey.scanned, "sample"));
    return qs("Click a bar to filter, Shift to add." + (marked_ ? " ▲ is sample " + formatCount(*marked_) + "." : ""));
}

void OverviewCard::refresh() {
    if (!viewState_) return;
    const DatasetView& dataset = viewState_->run->dataset;
    const SurveyResult& survey = *dataset.survey;
    views_->setCurrentIndex(static_cast<int>(tab_));
    static_cast<RunView*>(views_->currentWidget())->present(viewState_);
    for (std::size_t place = 0; place < tabs_.size(); ++place)
        tabs_[place]->setProminent(static_cast<Tab>(place) == tab_);
    const std::uint64_t problems = problemCount(dataset);
    const std::size_t notes = dataset.check.report ? dataset.check.report->notes.size() : 0;
    tabs_.back()->setLabel(qs(problems > 0 ? formatCount(problems, "problem")
                              : notes > 0  ? formatCount(notes, "note")
                                           : "Problems"));
    tabs_.back()->setActive(problems + notes > 0);

    const bool aboutCheck = tab_ == Tab::Problems || dataset.check.running;
    const auto reached = static_cast<double>(survey.matches ? survey.filtered : survey.scanned);
    const double scanFraction = reached / std::max(1.0, static_cast<double>(dataset.index.samples)) *
                                (dataset.index.complete ? 1 : dataset.index.fraction);
    status_->setText(aboutCheck ? qs(checkStatusOf(dataset)) : scanStatus(dataset));
    meter_->setVisible(aboutCheck ? dataset.check.running : !survey.complete);
    meter_->setValue(qRound(meterSteps * (aboutCheck ? dataset.check.progress.fraction : scanFraction)));
    checkChip_->setVisible(!dataset.check.running);
    cancelChip_->setVisible(dataset.check.running);
    cancelCheck_->setEnabled(dataset.check.running);
    pauseScan_->setEnabled(!survey.complete);
    pauseScan_->setText(dataset.scanPaused ? "Resume the scan" : "Pause the scan");
    pauseChip_->setLabel(dataset.scanPaused ? "Resume" : "Pause");
    pauseChip_->setVisible(!aboutCheck && !survey.complete);
}

}  // namespace loaderscope::ui
