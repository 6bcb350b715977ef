#pragma once

#include "ui/widgets/row_card.h"

namespace loaderscope::ui {

/// What is wrong with the dataset, as far as indexing, the scan and the check have got; then the check's notes.
class ProblemList final : public RowCard {
public:
    ProblemList(Workbench& workbench, std::function<void(const Error&)> onProblem,
                std::function<void(const CheckNote&)> onNote)
        : RowCard(workbench, "Problems of the dataset", Backdrop::Panel), onProblem_(std::move(onProblem)),
          onNote_(std::move(onNote)) {
        rowView().leaveFocusOnClick();
    }

    void present(const ViewStatePointer& viewState) override;

private:
    std::function<void(const Error&)> onProblem_;
    std::function<void(const CheckNote&)> onNote_;
    std::shared_ptr<const std::vector<Error>> shownProblems_;
    std::shared_ptr<const CheckReport> shownReport_;
};

}  // namespace loaderscope::ui
