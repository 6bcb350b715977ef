#pragma once

#include "ui/widgets/run_view.h"

class QBoxLayout;

namespace loaderscope::ui {

/// One of the four workspaces.
class WorkspacePage : public QWidget {
public:
    virtual void present(const ViewStatePointer& viewState) = 0;

protected:
    /// Gives the page its layout.
    QBoxLayout* stackInColumn();
    /// Two parts that start with the given shares of the room, with a divider that can be dragged.
    static QWidget* split(Qt::Orientation orientation, QWidget* first, int firstShare, QWidget* second,
                          int secondShare);

    void paintEvent(QPaintEvent* event) override;
};

}  // namespace loaderscope::ui
