#pragma once

#include <QString>
#include <functional>
#include <optional>

class QLineEdit;
class QMenu;

namespace loaderscope::ui {

struct NumberRange {
    std::uint64_t lowest = 0;
    std::uint64_t highest = std::numeric_limits<std::uint64_t>::max();
};

/// Digits, with any of the separators that the window itself prints. Absent outside the range.
std::optional<std::uint64_t> parseCount(QString text, NumberRange range);
/// Outlines the field and says why, until it is edited.
void markInvalid(QLineEdit& field, const QString& reason);

/// An entry with a tick that shows whether it is chosen.
void addChoice(QMenu& menu, const QString& label, bool chosen, std::function<void()> choose);
/// A row with a field. Enter takes its number and closes the menu.
QLineEdit& addNumberField(QMenu& menu, const QString& label, std::optional<std::uint64_t> value, NumberRange range,
                          std::function<void(std::uint64_t)> take);
/// Fills the menu afresh each time it opens.
void fillWhenShown(QMenu& menu, std::function<void(QMenu&)> fill);

}  // namespace loaderscope::ui
