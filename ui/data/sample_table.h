#pragma once

#include "ui/data/latest_job.h"
#include "ui/data/sample_list.h"
#include "ui/widgets/content_cache.h"

#include <QTableView>

namespace loaderscope::ui {

class SampleTableModel;

/// A row for each listed sample, of which only those on screen are read. Qt keeps memory for every row and counts
/// pixels in an int, so the model holds a stretch of the list that moves along, and a separate bar scrolls the whole.
class SampleTable final : public QTableView, public PaintsSamples {
public:
    SampleTable(JobPool& pool, QScrollBar& wholeList, SampleHandlers handlers);

    void present(const DatasetView& dataset);
    void select(std::optional<std::uint64_t> sample);
    void reveal(std::uint64_t sample);
    /// For another dataset or filter.
    void startOver();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    std::uint64_t topPosition() const;
    std::uint64_t rowsOnScreen() const;
    std::uint64_t positionsPerStep() const;
    void scrollToPosition(std::uint64_t top);
    void fitColumns();
    void copy();

    SampleTableModel* model_;
    QScrollBar& wholeList_;
    SampleHandlers handlers_;
    std::shared_ptr<const Contents> contents_;
    std::optional<std::uint64_t> selected_;
    std::optional<std::uint64_t> toReveal_;  ///< Until the table is on screen, and so has its height.
    bool isArranging_ = false;
    bool hasUsersWidths_ = false;
    ContentCache<SampleSummary> summaries_;
    LatestJob copying_;
};

}  // namespace loaderscope::ui
