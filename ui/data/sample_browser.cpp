#include "ui/data/sample_browser.h"

#include "ui/data/column_scroll.h"
#include "ui/data/grid_keys.h"

#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr std::size_t valuesInAWideColumn = 20;

QString describeSample(std::uint64_t sample, const SampleSummary* summary) {
    constexpr std::size_t mostFieldsNamed = 8;
    std::string text = "Sample " + formatCount(sample);
    if (!summary) return qs(text);
    if (summary->error) return qs(text + " is damaged: " + summary->error->cause);
    for (const FieldSummary& field :
         std::span(summary->fields).first(std::min(summary->fields.size(), mostFieldsNamed))) {
        text += "\n" + field.name + ": " + (field.value.empty() ? field.type : field.value);
    }
    return qs(text);
}

bool isWorthAThumbnail(const FieldSchema& field) {
    constexpr std::int64_t smallestSide = 8;
    if (field.picture || !field.planar()) return field.picture;
    const Plane plane = planeOf(field.largest);
    return std::min(plane.height, plane.width) >= smallestSide;
}

}  // namespace

SampleBrowser::SampleBrowser(Workbench& workbench, std::function<void(std::uint64_t)> onChosen,
                             std::function<void()> onOpened)
    : RunView(workbench, "Samples", Backdrop::Bare), onChosen_(std::move(onChosen)), onOpened_(std::move(onOpened)),
      sideways_(new ColumnScroll(*this)), summaries_(*this, workbench.pool(), 400) {
    setFocusPolicy(Qt::StrongFocus);
    setMinimumHeight(90);
}

void SampleBrowser::reset() {
    grid_.reset();
    current_ = selected_ = std::nullopt;
    sideways_->setValue(0);
    scrollToTop();
}

void SampleBrowser::present(const ViewStatePointer& viewState) {
    RunView::present(viewState);
    if (std::exchange(filter_, survey().filter) != survey().filter) {
        scrollToTop();
        revealCurrent_ = !survey().matches;
    }
    // A view state from before our last choice would drag the selection back.
    const std::optional<std::uint64_t> selected = viewState->run->selection.sample;
    if (viewState->commandsDone < lastCommand_ || std::exchange(selected_, selected) == selected) return;
    if (!selected || *selected >= viewState->run->dataset.index.samples) {
        selected_.reset();
        return;
    }
    current_ = selected;
    revealCurrent_ = true;
    onChosen_(*selected);
}

bool SampleBrowser::showsGrid() const {
    return grid_ ? *grid_ : shownRun() && std::ranges::any_of(survey().schema.fields(), isWorthAThumbnail);
}

void SampleBrowser::setGrid(bool grid) {
    grid_ = grid;
    update();
}

std::uint64_t SampleBrowser::count() const {
    if (!shownRun()) return 0;
    return survey().matches ? survey().matches->size() : shownRun()->dataset.index.samples;
}

std::uint64_t SampleBrowser::sampleAt(std::uint64_t position) const {
    return survey().matches ? survey().matches->at(position) : position;
}

std::uint64_t SampleBrowser::positionOf(std::uint64_t sample) const {
    return survey().matches ? survey().matches->countBelow(sample) : sample;
}

bool SampleBrowser::lists(std::uint64_t sample) const {
    return survey().matches ? survey().matches->contains(sample) : sample < count();
}

std::optional<std::uint64_t> SampleBrowser::currentSample() const {
    return current_ || count() == 0 ? current_ : sampleAt(0);
}

void SampleBrowser::choose(std::uint64_t sample) {
    workbench().select(Selection::ofSample(sample));
    lastCommand_ = workbench().commandsPosted();
    current_ = selected_ = sample;
    revealCurrent_ = true;
    setAccessibleDescription(describeSample(sample, nullptr));
    update();
    onChosen_(sample);
}

void SampleBrowser::step(std::int64_t distance) {
    if (count() == 0) return;
    const std::uint64_t from = *currentSample();
    // From a sample that is not listed, the next one is already a step forward.
    const std::int64_t to =
        static_cast<std::int64_t>(positionOf(from)) + distance - (distance > 0 && !lists(from) ? 1 : 0);
    choose(sampleAt(std::clamp<std::int64_t>(to, 0, static_cast<std::int64_t>(count()) - 1)));
}

QRectF SampleBrowser::cellAt(std::uint64_t position) const {
    const std::uint64_t row = position / arrangement_.columns;
    const QPointF place(static_cast<double>(position % arrangement_.columns) * arrangement_.pitch.width(),
                        arrangement_.headHeight + static_cast<double>(row) * arrangement_.pitch.height() -
                            scrollOffset());
    return {bodyRect().topLeft() + place, arrangement_.cell};
}

QString SampleBrowser::emptyHint() const {
    const DatasetView& dataset = shownRun()->dataset;
    if (!survey().matches)
        return dataset.index.complete ? "This dataset has no samples." : "Finding the first samples…";
    if (survey().complete) return "No sample matches the filter.";
    return qs("No match in the first " + formatCount(survey().filtered, "sample") +
              (dataset.scanPaused ? ". The scan is paused." : "…"));
}

std::shared_ptr<const SampleSummary> SampleBrowser::summaryOf(std::uint64_t sample) {
    const int side = pictureSideFor(*this, showsGrid() ? arrangement_.cell.width() : 40);
    return summaries_.find({sample, static_cast<std::uint64_t>(side)}, [=](const Contents& contents) {
        return contents.summarise(sample, side, valuesInAWideColumn);
    });
}

double SampleBrowser::paintRun(QPainter& painter, const QRectF&, const RunViewState& run) {
    const ContentCache<SampleSummary>::Pass pass(summaries_, run.dataset.contents);
    const QRectF body = bodyRect();
    const bool grid = showsGrid();
    if (grid || count() == 0) sideways_->fit(body, 0, 1);
    if (count() == 0) {
        drawHint(painter, body, emptyHint());
        return 0;
    }
    // Which layout suits is known in a moment, with the first result of the scan.
    if (survey().schema.samples() == 0 && survey().scanned == 0 && run.dataset.scanning) {
        drawHint(painter, body, "Reading the first samples…");
        return 0;
    }
    const auto topPosition = [&] {
        return static_cast<std::uint64_t>(scrollOffset() / arrangement_.pitch.height()) * arrangement_.columns;
    };
    const std::uint64_t topBefore = std::min(topPosition(), count() - 1);
    const Arrangement before = std::exchange(arrangement_, grid ? arrangeGrid() : arrangeTable());
    const auto withHead = [&](const QRectF& cell) {
        return cell.adjusted(0, -arrangement_.headHeight, 0, sideways_->maximum() > 0 ? ColumnScroll::thickness : 0);
    };
    if (before.columns != arrangement_.columns || before.pitch.height() != arrangement_.pitch.height()) {
        scrollIntoView({withHead(cellAt(topBefore)).topLeft(), body.size()});
        revealCurrent_ = revealCurrent_ || currentWasShown_;
    }
    if (std::exchange(revealCurrent_, false) && current_ && lists(*current_))
        scrollIntoView(withHead(cellAt(positionOf(*current_))));

    currentWasShown_ = false;
    const std::uint64_t first = topPosition();
    std::uint64_t position = first;
    for (; position < count() && cellAt(position).top() < body.bottom(); ++position) {
        const std::uint64_t sample = sampleAt(position);
        const QRectF cell = cellAt(position);
        const auto summary = summaryOf(sample);
        if (grid)
            paintTile(painter, cell, sample, summary.get());
        else
            paintTableRow(painter, cell, sample, summary.get());
        currentWasShown_ = currentWasShown_ || sample == current_;
        if (sample == selected_)
            strokeRounded(painter, cell, theme().accent, grid ? cardRadius : 4, 2);
        else if (hasFocus() && sample == currentSample())
            strokeRounded(painter, cell, theme().muted, grid ? cardRadius : 4);
        addHotspot({cell, describeSample(sample, summary.get()), [this, sample] { choose(sample); }});
    }
    // The next screenful is read ahead, so that scrolling finds it ready.
    for (const std::uint64_t end = std::min(count(), 2 * position - first); position < end; ++position)
        summaryOf(sampleAt(position));
    if (!grid) paintTableHead(painter);
    return withHead(cellAt(count() - 1)).bottom() + scrollOffset() - body.top();
}

bool SampleBrowser::event(QEvent* event) {
    return claimsNavigationKey(*event) || RunView::event(event);
}

void SampleBrowser::wheelEvent(QWheelEvent* event) {
    if (!sideways_->takeWheel(*event)) RunView::wheelEvent(event);
}

void SampleBrowser::mouseDoubleClickEvent(QMouseEvent* event) {
    const Hotspot* spot = hotspotAt(event->position());
    if (spot && spot->activate && event->button() == Qt::LeftButton) onOpened_();
}

void SampleBrowser::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (key == Qt::Key_Return || key == Qt::Key_Enter) return onOpened_();
    if (!showsGrid() && (key == Qt::Key_Left || key == Qt::Key_Right))
        return sideways_->setValue(sideways_->value() + (key == Qt::Key_Left ? -1 : 1));
    const auto columns = static_cast<std::int64_t>(arrangement_.columns);
    const std::int64_t pageRows =
        std::max(1, static_cast<int>((bodyRect().height() - arrangement_.headHeight) / arrangement_.pitch.height()));
    const std::optional<std::int64_t> distance =
        stepForKey(key, columns, columns * pageRows, static_cast<std::int64_t>(count()));
    if (!distance) return event->ignore();
    step(current_ || key == Qt::Key_End ? *distance : 0);
}

}  // namespace loaderscope::ui
