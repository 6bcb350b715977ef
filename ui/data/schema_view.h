#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// The dataset's fields, with the types and shapes that the scan has seen.
class SchemaView final : public RunView {
public:
    SchemaView(Workbench& workbench, std::function<void(const std::string&)> onField)
        : RunView(workbench, "Fields of the samples", Backdrop::Panel), onField_(std::move(onField)) {}

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;

private:
    std::function<void(const std::string&)> onField_;
};

}  // namespace loaderscope::ui
