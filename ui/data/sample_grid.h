#pragma once

#include "ui/data/sample_list.h"
#include "ui/widgets/content_cache.h"
#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// The listed samples as a wall of pictures, of which only those on screen are read. It also says why there are none.
class SampleGrid final : public RunView {
public:
    SampleGrid(Workbench& workbench, SampleHandlers handlers);

    /// Empty once there is something to show.
    static QString hintFor(const DatasetView& dataset);

    void select(std::optional<std::uint64_t> sample);
    void reveal(std::uint64_t sample);
    /// For another dataset or filter.
    void startOver() { scrollToTop(); }

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    bool event(QEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Arrangement {
        std::uint64_t columns = 1;
        QSizeF cell;
        QSizeF pitch{1, 1};
    };

    const Schema& schema() const { return shownRun()->dataset.survey->schema; }
    Arrangement arrange() const;
    QRectF cellAt(std::uint64_t position) const;
    std::shared_ptr<const SampleSummary> summaryOf(std::uint64_t sample);
    void paintTile(QPainter& painter, const QRectF& cell, std::uint64_t sample, const SampleSummary* summary) const;

    SampleHandlers handlers_;
    Arrangement arrangement_;
    std::optional<std::uint64_t> selected_;
    std::optional<std::uint64_t> toReveal_;
    bool selectedWasShown_ = false;
    ContentCache<SampleSummary> summaries_;
};

}  // namespace loaderscope::ui
