#pragma once

#include <QKeyEvent>
#include <optional>

namespace loaderscope::ui {

/// For QWidget::event(): keeps the window's shortcuts from taking the arrows, Home and End from a view with the focus.
inline bool claimsNavigationKey(QEvent& event) {
    if (event.type() != QEvent::ShortcutOverride) return false;
    const auto& press = static_cast<QKeyEvent&>(event);
    const bool navigates = press.key() >= Qt::Key_Home && press.key() <= Qt::Key_PageDown;
    if (!navigates || press.modifiers().testFlag(Qt::ControlModifier)) return false;
    event.accept();
    return true;
}

/// How many cells a key moves in a grid of `count`; absent for other keys.
inline std::optional<std::int64_t> stepForKey(int key, std::int64_t columns, std::int64_t page, std::int64_t count) {
    switch (key) {
    case Qt::Key_Left: return -1;
    case Qt::Key_Right: return 1;
    case Qt::Key_Up: return -columns;
    case Qt::Key_Down: return columns;
    case Qt::Key_PageUp: return -page;
    case Qt::Key_PageDown: return page;
    case Qt::Key_Home: return -count;
    case Qt::Key_End: return count;
    default: return std::nullopt;
    }
}

}  // namespace loaderscope::ui
