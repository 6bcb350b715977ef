#pragma once

#include "ui/data/sample_list.h"
#include "ui/widgets/run_view.h"

#include <QStackedWidget>

namespace loaderscope::ui {

class SampleGrid;
class SampleTable;

/// The samples that pass the filter, as a grid of pictures or a table.
class SampleBrowser final : public QStackedWidget {
public:
    /// `onChosen` is told of each sample that the user or another workspace selects, and `onOpened` of a double click
    /// or Enter.
    SampleBrowser(Workbench& workbench, std::function<void(std::uint64_t)> onChosen, std::function<void()> onOpened);

    void present(const ViewStatePointer& viewState);

    /// For another dataset.
    void reset();
    /// Until one is chosen, it is a grid if the samples have pictures.
    bool showsGrid() const;
    void setGrid(bool grid);
    /// The last one chosen, or else the first in the list.
    std::optional<std::uint64_t> currentSample() const;
    void choose(std::uint64_t sample);
    /// Through the list.
    void step(std::int64_t distance);

private:
    void showLayout();
    void showSelection();
    void revealCurrent();

    Workbench& workbench_;
    std::function<void(std::uint64_t)> onChosen_;
    SampleGrid* grid_;
    SampleTable* table_;
    QWidget* tablePage_;
    ViewStatePointer viewState_;
    SampleList list_;
    std::optional<bool> wantsGrid_;
    std::string filter_;
    std::optional<std::uint64_t> current_;
    std::optional<std::uint64_t> selected_;  ///< As of the last view state that knew of our own choices.
    std::uint64_t lastCommand_ = 0;
};

}  // namespace loaderscope::ui
