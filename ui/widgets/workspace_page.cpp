#include "ui/widgets/workspace_page.h"

#include <QBoxLayout>

namespace loaderscope::ui {

QBoxLayout* WorkspacePage::stackInColumn() {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(14, gutter, 14, gutter);
    column->setSpacing(10);
    return column;
}

void WorkspacePage::paintEvent(QPaintEvent*) {
    QPainter(this).fillRect(rect(), theme().background);
}

}  // namespace loaderscope::ui
