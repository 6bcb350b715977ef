#pragma once

#include "ui/widgets/workspace_page.h"

namespace loaderscope::ui {

class PageChoice;
class SampleViewer;
class TensorsCard;

/// What a recorded program's model gets: the batch's tensors, and one sample's values.
class ValuesPage final : public WorkspacePage {
public:
    /// `onEnlarged` is told when the viewer wants the whole workspace, and when no longer.
    ValuesPage(Workbench& workbench, const PageChoice& pages, std::function<void(bool)> onEnlarged);
    void present(const ViewStatePointer& viewState) override;

protected:
    void hideEvent(QHideEvent* event) override;

    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void fitChips();

    TensorsCard* tensors_;
    SampleViewer* viewer_;
    QWidget* chips_;
    QWidget* menuChip_;
    std::pair<std::shared_ptr<const BatchPreview>, std::size_t> shown_;
};

}  // namespace loaderscope::ui
