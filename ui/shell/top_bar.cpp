#include "ui/shell/top_bar.h"

#include "ui/widgets/chip.h"

#include <QAction>
#include <QBoxLayout>

namespace loaderscope::ui {

TopBar::TopBar(QWidget* transport, QAction& switchVersion)
    : transport_(transport), version_(new Chip(switchVersion, Glyph::None)) {
    setFixedHeight(48);
    // A fixed width keeps the buttons still while the label beside them changes.
    transport->setFixedWidth(610);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(16, 0, 14, 0);
    row->addStretch(3);
    row->addWidget(transport);
    auto* end = new QHBoxLayout;
    end->addStretch();
    end->addWidget(version_);
    row->addLayout(end, 2);
    version_->setActive(true);
    connect(&switchVersion, &QAction::changed, this,
            [this, &switchVersion] { version_->setLabel(switchVersion.text()); });
}

void TopBar::present(const ViewStatePointer& viewState) {
    const RunViewState& run = *viewState->run;
    version_->setVisible(!run.program.example.empty());
    const std::tuple texts{qs(run.title), qs(run.subtitle), qs(run.device)};
    if (texts == std::tie(title_, subtitle_, device_)) return;
    std::tie(title_, subtitle_, device_) = texts;
    setAccessibleName(title_ + ", " + subtitle_ + ", " + device_);
    update();
}

void TopBar::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme().panel);
    painter.fillRect(0, height() - 1, width(), 1, theme().background);
    painter.setRenderHint(QPainter::Antialiasing);
    const QRectF left(16, 0, transport_->x() - 28, height());
    const double used = drawText(painter, left, title_, Face::Title, theme().text, Qt::AlignLeft, Qt::ElideMiddle);
    drawText(painter, left.adjusted(used + 12, 1, 0, 0), subtitle_, Face::Body, theme().muted);
    if (version_->isVisible()) return;
    const double pillWidth =
        std::min(textWidth(device_, Face::Small) + 28, width() - transport_->geometry().right() - 14.0);
    const QRectF pill(width() - 14 - pillWidth, 11, pillWidth, 26);
    fillRounded(painter, pill, withAlpha(theme().teal, 0.12), 13);
    drawText(painter, pill.adjusted(8, 0, -8, 0), device_, Face::Small, theme().teal, Qt::AlignHCenter);
}

}  // namespace loaderscope::ui
