#include "ui/data/tool_card.h"

#include "core/views/naming.h"

#include <QBoxLayout>
#include <QStackedWidget>

namespace loaderscope::ui {
namespace {

constexpr int faultMarkWidth = 22;
constexpr int mostFaultLines = 3;

/// The accessible description is the one place where such a widget keeps its text. Returns whether that changed.
bool keepText(QWidget& widget, const QString& text) {
    if (widget.accessibleDescription() == text) return false;
    widget.setAccessibleDescription(text);
    widget.setToolTip(literalToolTip(text));
    widget.update();
    return true;
}

}  // namespace

TextLine::TextLine(const QString& name, Face face) : face_(face) {
    setAccessibleName(name);
    setMinimumSize(20, 26);
}

void TextLine::setText(const QString& text) {
    if (keepText(*this, text) && sizePolicy().horizontalPolicy() != QSizePolicy::Ignored) updateGeometry();
}

QSize TextLine::sizeHint() const {
    return {qRound(textWidth(accessibleDescription(), face_)) + 4, 26};
}

void TextLine::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    drawText(painter, rect(), accessibleDescription(), face_, theme().muted);
}

FaultNote::FaultNote(const QString& name, int margin, Severity severity) : margin_(margin), severity_(severity) {
    setAccessibleName(name);
    hide();
}

void FaultNote::setText(const QString& text) {
    if (!keepText(*this, text)) return;
    fitHeight();
    setVisible(!text.isEmpty());
}

double FaultNote::textRoom() const {
    return width() - 2 * margin_ - faultMarkWidth;
}

void FaultNote::fitHeight() {
    setFixedHeight(qRound(paragraphHeight(textRoom(), accessibleDescription(), Face::Small, mostFaultLines)) + 4);
}

void FaultNote::resizeEvent(QResizeEvent*) {
    fitHeight();
}

void FaultNote::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    drawSeverity(painter, QPointF(margin_ + 8, 8.5), severity_);
    drawParagraph(painter, QPointF(margin_ + faultMarkWidth, 0), textRoom(), accessibleDescription(), Face::Small,
                  severity_ == Severity::Error ? theme().fault : theme().muted, mostFaultLines);
}

ToolCard::ToolCard(const QString& name)
    : column_(new QVBoxLayout(this)), header_(new QHBoxLayout), views_(new QStackedWidget), footer_(new QHBoxLayout),
      status_(new TextLine(name + " status", Face::Small)) {
    setAccessibleName(name);
    setMinimumSize(300, 150);
    column_->setContentsMargins(0, 0, 0, 0);
    column_->setSpacing(0);
    column_->addLayout(header_);
    column_->addWidget(views_, 1);
    column_->addLayout(footer_);
    header_->setContentsMargins(16, 8, 12, 6);
    footer_->setContentsMargins(16, 4, 12, 6);
    header_->setSpacing(5);
    footer_->setSpacing(5);
    status_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    footer_->addWidget(status_, 1);
}

void ToolCard::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    fillRounded(painter, rect(), theme().panel, cardRadius);
}

}  // namespace loaderscope::ui
