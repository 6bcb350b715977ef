#pragma once

#include "ui/widgets/run_view.h"

class QBoxLayout;
class QLineEdit;

namespace loaderscope::ui {

class Chip;
class FaultNote;
class TextLine;

/// The filter with its count and its mistakes, the choice of split, and the field that goes to a sample.
class SearchBar final : public QWidget {
public:
    /// `onCommand` is called before each of its actions, and `onDone` when a field hands the keyboard back.
    SearchBar(Workbench& workbench, const std::function<void()>& onCommand, std::function<void()> onDone);

    void present(const ViewStatePointer& viewState);
    /// The part of present() that the menu needs while another workspace is shown.
    void showSplits(const RunViewState& run);
    /// For another dataset.
    void reset();
    void addWidget(QWidget* widget);
    /// Sets the filter to a condition, or clears it if it is that already. With `narrow`, it adds the condition.
    void applyCondition(const QString& condition, bool narrow);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void applyFilter();
    void showMistake(const DatasetView& dataset);
    void suggestFilter(const SurveyResult& survey);

    Workbench& workbench_;
    std::function<void()> onDone_;
    QBoxLayout* row_;
    QLineEdit* filter_;
    TextLine* count_;
    Chip* split_;
    QAction* chooseSplit_ = nullptr;
    QAction* readDifferently_ = nullptr;
    OpenOptions openedWith_;
    QLineEdit* goTo_;
    FaultNote* mistake_;
    std::vector<std::string> splits_;
    std::string openSplit_;
    QString applied_;
    bool suggested_ = false;
    bool awaitingFilter_ = false;
    std::optional<std::uint64_t> awaitedLookup_;  ///< The command that began it.
};

}  // namespace loaderscope::ui
