#include "ui/widgets/workspace_page.h"

#include <QBoxLayout>
#include <QSplitter>

namespace loaderscope::ui {

QBoxLayout* WorkspacePage::stackInColumn() {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(14, gutter, 14, gutter);
    column->setSpacing(10);
    return column;
}

QWidget* WorkspacePage::split(Qt::Orientation orientation, QWidget* first, int firstShare, QWidget* second,
                              int secondShare) {
    auto* splitter = new QSplitter(orientation);
    splitter->setHandleWidth(10);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(first);
    splitter->addWidget(second);
    splitter->setSizes({firstShare * 100, secondShare * 100});
    return splitter;
}

void WorkspacePage::paintEvent(QPaintEvent*) {
    QPainter(this).fillRect(rect(), theme().background);
}

}  // namespace loaderscope::ui
