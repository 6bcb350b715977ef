#pragma once

#include <QString>

namespace loaderscope::web {

struct KeyPress {
    int key = 0;
    Qt::KeyboardModifiers modifiers;
    QString text;
};

/// `name` is a browser's KeyboardEvent.key: "ArrowLeft", "a" or "?".
KeyPress keyPressOf(const QString& name, Qt::KeyboardModifiers modifiers);

}  // namespace loaderscope::web
