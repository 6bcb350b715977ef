#include "ui/shell/workspace_rail.h"

#include "ui/theme/painting.h"
#include "ui/widgets/chip.h"

#include <QAction>
#include <QBoxLayout>

namespace loaderscope::ui {
namespace {

class RailButton final : public QAbstractButton {
public:
    RailButton(QAction& action, Glyph glyph) : action_(action), glyph_(glyph) {
        bindToAction(*this, action);
        setFixedHeight(58);
        setCursor(Qt::PointingHandCursor);
    }

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        if (action_.isChecked() || underMouse())
            fillRounded(painter, rect(), withAlpha(theme().raised, action_.isChecked() ? 1 : 0.5), cardRadius);
        if (hasFocus()) strokeRounded(painter, rect(), theme().text, cardRadius, 1.5);
        const QColor ink = action_.isChecked() ? theme().accent : theme().muted;
        drawGlyph(painter, {width() / 2.0 - 13, 7, 26, 26}, glyph_, ink);
        drawText(painter, {0, 36, static_cast<double>(width()), 16}, action_.iconText(), Face::Small, ink,
                 Qt::AlignHCenter);
    }

private:
    QAction& action_;
    Glyph glyph_;
};

}  // namespace

WorkspaceRail::WorkspaceRail() {
    setFixedWidth(80);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(4, 8, 4, 8);
    column->setAlignment(Qt::AlignTop);
}

void WorkspaceRail::addButton(QAction& action, Glyph glyph) {
    layout()->addWidget(new RailButton(action, glyph));
}

void WorkspaceRail::paintEvent(QPaintEvent*) {
    QPainter(this).fillRect(rect(), theme().panel);
}

}  // namespace loaderscope::ui
