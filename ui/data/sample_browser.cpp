#include "ui/data/sample_browser.h"

#include "ui/data/sample_grid.h"
#include "ui/data/sample_table.h"

#include <QBoxLayout>
#include <QScrollBar>

namespace loaderscope::ui {
namespace {

bool isWorthAThumbnail(const FieldSchema& field) {
    constexpr std::int64_t smallestSide = 8;
    if (field.picture || !field.planar()) return field.picture;
    const Plane plane = planeOf(field.largest);
    return std::min(plane.height, plane.width) >= smallestSide;
}

}  // namespace

SampleBrowser::SampleBrowser(Workbench& workbench, std::function<void(std::uint64_t)> onChosen,
                             std::function<void()> onOpened)
    : workbench_(workbench), onChosen_(std::move(onChosen)), tablePage_(new QWidget) {
    const SampleHandlers handlers{std::bind_front(&SampleBrowser::choose, this),
                                  std::bind_front(&SampleBrowser::step, this), std::move(onOpened)};
    auto* wholeList = new QScrollBar(Qt::Vertical);
    wholeList->setAccessibleName("Samples scroll bar");
    auto* beside = new QHBoxLayout(tablePage_);
    beside->setContentsMargins(0, 0, 0, 0);
    beside->setSpacing(0);
    beside->addWidget(table_ = new SampleTable(workbench.pool(), *wholeList, handlers));
    beside->addWidget(wholeList);
    addWidget(grid_ = new SampleGrid(workbench, handlers));
    addWidget(tablePage_);
    setFocusProxy(grid_);
    setMinimumHeight(90);
}

void SampleBrowser::reset() {
    wantsGrid_.reset();
    current_ = selected_ = std::nullopt;
    grid_->startOver();
    table_->startOver();
    showSelection();
}

void SampleBrowser::present(const ViewStatePointer& viewState) {
    viewState_ = viewState;
    const DatasetView& dataset = viewState->run->dataset;
    list_ = SampleList(dataset);
    grid_->present(viewState);
    table_->present(dataset);
    if (std::exchange(filter_, dataset.survey->filter) != dataset.survey->filter) {
        grid_->startOver();
        table_->startOver();
        showSelection();
        if (!dataset.survey->matches) revealCurrent();
    }
    showLayout();
    // A view state from before our last choice would drag the selection back.
    const std::optional<std::uint64_t> selected = viewState->run->selection.sample;
    if (viewState->commandsDone < lastCommand_ || std::exchange(selected_, selected) == selected) return;
    if (selected >= dataset.index.samples) selected_.reset();
    showSelection();
    if (!selected_) return;
    current_ = selected_;
    revealCurrent();
    onChosen_(*selected_);
}

bool SampleBrowser::showsGrid() const {
    if (wantsGrid_) return *wantsGrid_;
    return viewState_ && std::ranges::any_of(viewState_->run->dataset.survey->schema.fields(), isWorthAThumbnail);
}

void SampleBrowser::setGrid(bool grid) {
    wantsGrid_ = grid;
    showLayout();
}

void SampleBrowser::showLayout() {
    const bool hasTable = viewState_ && !showsGrid() && SampleGrid::hintFor(viewState_->run->dataset).isEmpty();
    QWidget* page = hasTable ? tablePage_ : grid_;
    if (page == currentWidget()) return;
    const bool hadFocus = hasFocus();
    setCurrentWidget(page);
    setFocusProxy(hasTable ? static_cast<QWidget*>(table_) : grid_);
    if (hadFocus) setFocus();
    revealCurrent();
}

void SampleBrowser::showSelection() {
    grid_->select(selected_);
    table_->select(selected_);
}

void SampleBrowser::revealCurrent() {
    if (!current_) return;
    grid_->reveal(*current_);
    table_->reveal(*current_);
}

std::optional<std::uint64_t> SampleBrowser::currentSample() const {
    return current_ || list_.count() == 0 ? current_ : list_.sampleAt(0);
}

void SampleBrowser::choose(std::uint64_t sample) {
    workbench_.select(Selection::ofSample(sample));
    lastCommand_ = workbench_.commandsPosted();
    current_ = selected_ = sample;
    revealCurrent();
    showSelection();
    onChosen_(sample);
}

void SampleBrowser::step(std::int64_t distance) {
    if (list_.count() == 0) return;
    const std::uint64_t from = *currentSample();
    // From a sample that is not listed, the next one is already a step forward.
    const std::int64_t to =
        static_cast<std::int64_t>(list_.positionOf(from)) + distance - (distance > 0 && !list_.contains(from) ? 1 : 0);
    choose(list_.sampleAt(std::clamp<std::int64_t>(to, 0, static_cast<std::int64_t>(list_.count()) - 1)));
}

}  // namespace loaderscope::ui
