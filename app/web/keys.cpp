#include "app/web/keys.h"

#include <QKeySequence>

namespace loaderscope::web {

KeyPress keyPressOf(const QString& name, Qt::KeyboardModifiers modifiers) {
    if (const QList<uint> letters = name.toUcs4(); letters.size() == 1) {
        const char32_t letter = letters.front();
        // A shortcut such as + or ? is the same on every keyboard, whether or not it takes Shift there.
        if (!QChar::isLetterOrNumber(letter) && letter != ' ') modifiers &= ~Qt::ShiftModifier;
        return {static_cast<int>(QChar::toUpper(letter)), modifiers,
                modifiers.testFlag(Qt::ControlModifier) ? QString() : name};
    }
    if (name == "Enter") return {Qt::Key_Return, modifiers, "\r"};
    if (name == "Tab") return {modifiers.testFlag(Qt::ShiftModifier) ? Qt::Key_Backtab : Qt::Key_Tab, modifiers, "\t"};
    // Qt knows the other keys by nearly the same names.
    const QKeySequence known(QString(name).remove("Arrow").remove("Context").replace("Page", "Page "),
                             QKeySequence::PortableText);
    return {known.isEmpty() ? Qt::Key_unknown : known[0].key(), modifiers};
}

}  // namespace loaderscope::web
