#pragma once

#include <QLabel>

namespace loaderscope::ui {

/// It wraps, and never takes its text for HTML.
inline QLabel* plainLabel(const QString& text) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(true);
    label->setText(text);
    return label;
}

}  // namespace loaderscope::ui
