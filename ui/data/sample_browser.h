#pragma once

#include "ui/widgets/content_cache.h"
#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

class ColumnScroll;

/// The samples that pass the filter, as a grid of pictures or a table. Only those on screen are read.
class SampleBrowser final : public RunView {
public:
    /// `onChosen` is told of each sample that the user or another workspace selects, and `onOpened` of a double click
    /// or Enter.
    SampleBrowser(Workbench& workbench, std::function<void(std::uint64_t)> onChosen, std::function<void()> onOpened);

    void present(const ViewStatePointer& viewState) override;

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

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    bool event(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Arrangement {
        std::uint64_t columns = 1;
        QSizeF cell;
        QSizeF pitch{1, 1};
        double headHeight = 0;
    };

    struct Column {
        enum class Kind { Index, Thumbnail, Key, Field, Size, Place };
        Kind kind = Kind::Field;
        double width = 0;
        const FieldSchema* field = nullptr;
        bool stretches = false;
        double left = 0;
    };

    const SurveyResult& survey() const { return *shownRun()->dataset.survey; }
    std::uint64_t count() const;
    std::uint64_t sampleAt(std::uint64_t position) const;
    /// Of that sample, or of the next one if it is not listed.
    std::uint64_t positionOf(std::uint64_t sample) const;
    bool lists(std::uint64_t sample) const;
    QRectF cellAt(std::uint64_t position) const;
    QString emptyHint() const;
    std::shared_ptr<const SampleSummary> summaryOf(std::uint64_t sample);

    Arrangement arrangeGrid() const;
    void paintTile(QPainter& painter, const QRectF& cell, std::uint64_t sample, const SampleSummary* summary) const;

    Arrangement arrangeTable();
    void paintTableHead(QPainter& painter);
    void paintTableRow(QPainter& painter, const QRectF& row, std::uint64_t sample, const SampleSummary* summary) const;

    std::function<void(std::uint64_t)> onChosen_;
    std::function<void()> onOpened_;
    ColumnScroll* sideways_;
    std::optional<bool> grid_;
    Arrangement arrangement_;
    std::vector<Column> columns_;  ///< Those of the table that are on screen, during a paint.
    std::string filter_;
    std::optional<std::uint64_t> current_;
    std::optional<std::uint64_t> selected_;  ///< As of the last view state that knew of our own choices.
    std::uint64_t lastCommand_ = 0;
    bool revealCurrent_ = false;
    bool currentWasShown_ = false;
    ContentCache<SampleSummary> summaries_;
};

}  // namespace loaderscope::ui
