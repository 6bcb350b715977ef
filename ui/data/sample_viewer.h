#pragma once

#include "core/workbench/workbench.h"
#include "ui/data/latest_job.h"
#include "ui/data/sample_pane.h"
#include "ui/data/tool_card.h"

class QLineEdit;

namespace loaderscope::ui {

class BoxFormatChip;
class Chip;
class PicturePane;

/// One field of one sample, in whichever views suit it. What the user has chosen carries over to the next sample.
class SampleViewer final : public ToolCard {
public:
    /// `onEnlarged` is told when it wants the whole workspace, and when no longer.
    SampleViewer(Workbench& workbench, std::function<void(bool)> onEnlarged);

    /// Forgets the choices, for another dataset.
    void reset();
    void showSample(const std::shared_ptr<const Contents>& contents, std::uint64_t index);
    /// Values that belong to no dataset. `load` is called on the pool.
    void showValues(const QString& heading, const std::function<SampleContents()>& load);
    /// The bytes of the file around a problem that belongs to no sample.
    void showProblem(const Error& problem);
    /// Shows that sample's bytes, without making that the choice for other samples.
    void showBytesOnce(std::uint64_t sample);
    void chooseField(const std::string& name);
    void chooseView(FieldView view);
    bool enlarged() const { return enlarged_; }
    void setEnlarged(bool enlarged);
    void focusView() { paneFor(shown_.view).setFocus(); }

    /// Called when another sample has been read.
    std::function<void(std::shared_ptr<const SampleContents>)> onLoaded;
    std::function<void(const std::string&)> onFieldShown;

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void addViewCommands();
    void addDetailCommands();
    void addOutputCommands();
    QAction* addCommand(const QString& name, const QKeySequence& key, std::function<bool()> possible,
                        std::function<void()> act);

    void take(const std::shared_ptr<const SampleContents>& contents);
    ShownField choose() const;
    void refresh();
    void refreshControls();
    SamplePane& paneFor(FieldView view) const;
    bool showsPicture() const { return shown_.isPictured(); }
    bool showsSlice() const;
    std::int64_t channelCount() const;
    void stepField(int direction);
    void enterSlice();
    void setSlice(const TensorSlice& slice);
    void setChannel(std::optional<int> channel);
    void save(bool wholeSample);

    Workbench& workbench_;
    std::function<void(bool)> onEnlarged_;
    std::pair<const Dataset*, std::uint64_t> requested_;
    std::shared_ptr<const SampleContents> contents_;
    ShownField shown_;
    std::optional<std::string> chosenField_;
    std::optional<FieldView> chosenView_;
    std::optional<std::uint64_t> sampleShownAsBytes_;
    std::string chosenSlice_;
    std::optional<int> chosenChannel_;
    bool enlarged_ = false;

    TextLine* heading_;
    Chip* fieldChip_;
    std::vector<Chip*> viewChips_;
    FaultNote* fault_;
    PicturePane* picture_;
    SamplePane* numbers_;
    SamplePane* sound_;
    SamplePane* text_;
    SamplePane* bytes_;
    QLineEdit* sliceField_;
    std::vector<Chip*> sliceChips_;
    BoxFormatChip* boxFormat_;
    Chip* channelChip_;
    Chip* zoomChip_;
    Chip* enlargeChip_ = nullptr;
    std::vector<std::pair<QAction*, std::function<bool()>>> commands_;
    LatestJob loading_;
};

}  // namespace loaderscope::ui
