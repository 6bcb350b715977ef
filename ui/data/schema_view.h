#pragma once

#include "ui/widgets/row_card.h"

namespace loaderscope::ui {

/// The dataset's fields, with the types and shapes that the scan has seen.
class SchemaView final : public RowCard {
public:
    SchemaView(Workbench& workbench, std::function<void(const std::string&)> onField)
        : RowCard(workbench, "Fields of the samples", Backdrop::Panel, {"Field", "Type", "Mean size", "Missing"}),
          onField_(std::move(onField)) {
        rowView().leaveFocusOnClick();
    }
    void present(const ViewStatePointer& viewState) override;

private:
    std::function<void(const std::string&)> onField_;
    std::shared_ptr<const SurveyResult> shown_;
};

}  // namespace loaderscope::ui
