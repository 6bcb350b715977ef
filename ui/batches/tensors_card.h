#pragma once

#include "ui/widgets/row_card.h"

namespace loaderscope::ui {

/// Each tensor of a recorded batch as the loop got it: shape, strides, device, and its place in its storage.
class TensorsCard final : public RowCard {
public:
    TensorsCard(Workbench& workbench, std::function<void(const std::string&)> onChosen);

    using RowCard::addHeaderWidget;
    void setChosen(const std::string& field);
    void present(const ViewStatePointer& viewState) override;

private:
    std::function<void(const std::string&)> onChosen_;
    std::string chosen_;
};

}  // namespace loaderscope::ui
