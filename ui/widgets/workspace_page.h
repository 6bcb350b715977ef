#pragma once

#include "ui/widgets/run_view.h"
#include "ui/widgets/splitter.h"

class QBoxLayout;

namespace loaderscope::ui {

/// One of the four workspaces.
class WorkspacePage : public QWidget {
public:
    virtual void present(const ViewStatePointer& viewState) = 0;

protected:
    /// Gives the page its layout.
    QBoxLayout* stackInColumn();

    void paintEvent(QPaintEvent* event) override;
};

}  // namespace loaderscope::ui
