#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

class Chip;

/// The largest owners' memory through the run, stacked.
class OwnerHistoryCard final : public RunView {
public:
    explicit OwnerHistoryCard(Workbench& workbench);
    void present(const ViewStatePointer& viewState) override;
    static bool hasAnything(const AccountView& account) { return !account.hostHistory->layers.empty(); }

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;

private:
    void choose(bool showsGpu);
    struct Label {
        QRectF place;
        QString name;
        QColor colour;
    };

    /// Gives the names of those that have room for one.
    std::vector<Label> paintLayers(QPainter& painter, const QRectF& plot, const OwnerHistory& history,
                                   const RunViewState& run);

    Chip* host_;
    Chip* gpu_;
    std::optional<bool> showsGpu_;  ///< Absent until the user chooses.
    bool isGpuShown_ = false;
};

}  // namespace loaderscope::ui
