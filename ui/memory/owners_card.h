#pragma once

#include "ui/widgets/row_card.h"

namespace loaderscope::ui {

class Chip;

/// The tree of owners, with what each holds and how that has grown.
class OwnersCard final : public RowCard {
public:
    explicit OwnersCard(Workbench& workbench);
    void present(const ViewStatePointer& viewState) override;

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    Chip* compare_;
    Chip* hostPeak_;
    Chip* gpuPeak_;
    MemoryPeaks peaks_;
    bool isComparing_ = false;
};

}  // namespace loaderscope::ui
