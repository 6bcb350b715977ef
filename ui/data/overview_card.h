#pragma once

#include "core/workbench/dataset/sample_contents.h"
#include "ui/data/tool_card.h"
#include "ui/widgets/run_view.h"

class QProgressBar;

namespace loaderscope::ui {

class Chip;
class HistogramView;

/// The dataset as a whole: its histograms, fields and problems, and the scan and the check that find them.
class OverviewCard final : public ToolCard {
public:
    struct Handlers {
        std::function<void()> onCommand;  ///< Before each of its actions.
        std::function<void(const QString& filter)> onBar;
        std::function<void(const std::string& name)> onField;
        std::function<void(const Error&)> onProblem;
        std::function<void(const CheckNote&)> onNote;
    };

    OverviewCard(Workbench& workbench, const Handlers& handlers);

    void present(const ViewStatePointer& viewState);
    void markSample(const std::shared_ptr<const SampleContents>& contents);

private:
    enum class Tab { Histograms, Fields, Problems };

    void showTab(Tab tab);
    void refresh();
    QString scanStatus(const DatasetView& dataset) const;

    Workbench& workbench_;
    ViewStatePointer viewState_;
    Tab tab_ = Tab::Histograms;
    std::optional<std::uint64_t> marked_;
    HistogramView* histograms_;
    std::vector<Chip*> tabs_;
    QAction* cancelCheck_ = nullptr;
    QAction* pauseScan_ = nullptr;
    Chip* checkChip_ = nullptr;
    Chip* cancelChip_ = nullptr;
    Chip* pauseChip_ = nullptr;
    QProgressBar* meter_;
};

}  // namespace loaderscope::ui
